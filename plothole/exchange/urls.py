from django.urls import path

from plothole.exchange import views

urlpatterns = [
    path("import/", views.import_page, name="import"),
    path("studies/<slug:slug>/import/", views.study_import_page, name="study-import"),
    path("studies/<slug:slug>/judge/import/", views.verdicts_page, name="judge-import"),
    path("studies/<slug:slug>/export/", views.export_page, name="export"),
    path("studies/<slug:slug>/tokens/new/", views.token_new, name="token-new"),
    path("studies/<slug:slug>/tokens/<int:pk>/revoke/", views.token_revoke, name="token-revoke"),
    path("live/<slug:slug>/<slug:table>.<slug:kind>", views.live_export, name="live-export"),
]
