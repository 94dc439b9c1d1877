from django.urls import path

from plothole.guide import views

urlpatterns = [
    path("studies/new/", views.new_study, name="study-new"),
    path("studies/<slug:slug>/start/", views.start, name="study-start"),
]
