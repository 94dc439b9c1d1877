from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from plothole.accounts import views, workers
from plothole.accounts.forms import SignInForm

urlpatterns = [
    path("enter/<slug:token>/", workers.entry, name="crowd-entry"),
    path("sign-in/", LoginView.as_view(form_class=SignInForm, template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("join/<slug:token>/", views.join, name="join"),
    path("password/", views.password, name="password"),
    path("people/", views.person_list, name="people"),
    path("people/invite/", views.invite, name="invite"),
    path("studies/<slug:slug>/people/invite/", views.study_invite, name="study-invite"),
    path("people/<int:pk>/", views.person_edit, name="person"),
    path("people/<int:pk>/link/", views.person_link, name="person-link"),
]
