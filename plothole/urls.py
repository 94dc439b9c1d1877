from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.generic import RedirectView
from django.views.i18n import set_language

from plothole import views

urlpatterns = [
    path("", include("plothole.guide.urls")),  # first, or “new” would be taken for a study's slug
    path("", include("annotation.urls")),
    path("", views.home, name="home"),
    path("language/", login_not_required(set_language), name="language"),
    path("words.js", views.script_catalog, name="script-catalog"),
    path("health/", views.health, name="health"),
    path("sample/remove/", views.sample_remove, name="sample-remove"),
    path("", include("plothole.accounts.urls")),
    path("", include("plothole.exchange.urls")),
    path("", include("scoring.urls")),
    path("", include("summarization.urls")),
    # The admin site's own form is not throttled.
    path("admin/login/", login_not_required(RedirectView.as_view(pattern_name="sign-in")), name="admin-sign-in"),
    path("admin/", admin.site.urls),
]
