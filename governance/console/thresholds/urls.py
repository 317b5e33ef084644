from django.urls import path

from governance.console.thresholds import views

urlpatterns = [path("w/<slug:slug>/ladder/thresholds/", views.edit)]
