from django.urls import path

from governance.gateway.views import connect, upstream

urlpatterns = [
    path("w/<slug:slug>/agents/<str:name>/connect/", connect.connect),
    path("w/<slug:slug>/register/claude-code.yaml", connect.claude_code_file),
    path("w/<slug:slug>/register/upstreams/<str:name>/", upstream.review),
    path("w/<slug:slug>/register/upstreams/<str:name>/check/", upstream.check),
]
