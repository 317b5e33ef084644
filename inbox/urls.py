from django.urls import include, path

from inbox.views import allowances, card, queue

app_name = "inbox"
urlpatterns = [
    path("w/<slug:slug>/inbox/", include([*queue.urlpatterns, *card.urlpatterns, *allowances.urlpatterns]))
]
