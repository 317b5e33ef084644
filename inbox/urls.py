from django.urls import include, path

from inbox.views import card, queue

app_name = "inbox"
urlpatterns = [path("w/<slug:slug>/inbox/", include([*queue.urlpatterns, *card.urlpatterns]))]
