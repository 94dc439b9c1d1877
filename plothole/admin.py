"""Django's admin site, a back door for repairs. It cannot add or delete a row, or change whose work it is."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from annotation.events import log
from annotation.models import Annotation, Preference, Rater, Validation
from summarization.models import Book, System

REPAIRABLE = {
    Book: ["title", "author", "language"],
    System: ["name", "method"],
    Rater: ["name"],
    Annotation: ["question"],
    Validation: ["verdict", "comment"],
    Preference: ["choice", "reason"],
}


class RepairAdmin(admin.ModelAdmin):
    list_display = ["pk", "__str__"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        log(None, request.user, "repaired", f"{obj._meta.verbose_name} {obj.pk}: {', '.join(form.changed_data)}")


admin.site.site_header = "Plothole repairs"
admin.site.disable_action("delete_selected")
for model, fields in REPAIRABLE.items():
    admin.site.register(model, RepairAdmin, fields=fields, search_fields=fields)
