from django.urls import include, path

from governance.console.people import home

urlpatterns = [
    path("", home.home, name="home"),
    path("accounts/", include("allauth.urls")),
]
