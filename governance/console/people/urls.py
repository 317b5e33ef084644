from allauth.account import views as allauth
from django.urls import path

from governance.console.people import entering, home

urlpatterns = [
    path("", home.home, name="home"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/2fa/authenticate/", entering.second_factor, name="mfa_authenticate"),
    path("accounts/2fa/challenge/", entering.passkey_challenge, name="passkey_challenge"),
]
