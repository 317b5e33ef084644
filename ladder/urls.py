from django.urls import path

from ladder.views import grant, matrix, settings

app_name = "ladder"
urlpatterns = [
    path("w/<slug:slug>/ladder/", matrix.matrix),
    path("w/<slug:slug>/ladder/grants/<str:act>/", grant.grant),
    path("w/<slug:slug>/ladder/grants/<str:act>/<str:agent>/", grant.grant),
    path("w/<slug:slug>/ladder/actions/<uuid:action_id>/went-wrong/", grant.went_wrong),
    path("w/<slug:slug>/ladder/settings/", settings.settings),
    path("w/<slug:slug>/ladder/settings/judge/", settings.judge),
    path("w/<slug:slug>/ladder/settings/graders/", settings.grader),
]
