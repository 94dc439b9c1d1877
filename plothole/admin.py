"""Django's admin site, a back door for repairs. It cannot add or delete a row, or change whose work it is."""

from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as _registers_groups  # noqa: F401
from django.contrib.auth.models import Group
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from annotation.desk.rebuilding import repairing
from annotation.models import EVERYONE, Annotation, Preference, Rater, Validation
from annotation.models.events import log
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
        task_id = getattr(obj, "task_id", None)
        with repairing(task_id) if task_id else nullcontext():
            super().save_model(request, obj, form, change)
        detail = f"{obj._meta.verbose_name} {obj.pk}: {', '.join(form.changed_data)}"
        log(None, request.user, gettext_noop("repaired"), detail)


class RaterForm(forms.ModelForm):
    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if name.casefold() == EVERYONE:
            problem = _("“{name}” stands for all people together. Choose another name.")
            raise forms.ValidationError(problem.format(name=EVERYONE))
        if self.instance.study.raters.exclude(pk=self.instance.pk).filter(name=name).exists():
            raise forms.ValidationError(_("Another rater of this study has that name."))
        return name


class SystemForm(forms.ModelForm):
    def clean_name(self) -> str:
        name, system = self.cleaned_data["name"], self.instance
        beside_it = System.objects.filter(Q(study_slug=system.study_slug) | Q(studies__systems=system))
        if beside_it.exclude(pk=system.pk).filter(name=name).exists():
            raise forms.ValidationError(_("Another system of the library or of its study has that name."))
        return name


_FORMS: dict[Any, type[forms.ModelForm]] = {Rater: RaterForm, System: SystemForm}
_TASK = ["task__study", "task__rater", "task__summary"]
_TASK_SEARCH = ["task__rater__name", "task__summary__book__key"]
_LISTS: dict[Any, tuple[list[str], list[str]]] = {  # the columns and the searches that tell rows apart
    Book: (["study_slug"], ["key"]),
    System: (["study_slug"], []),
    Rater: (["study", "source"], []),
    Annotation: (["quote", *_TASK], _TASK_SEARCH),
    Validation: (["annotation", *_TASK], ["annotation__question", *_TASK_SEARCH]),
    Preference: (_TASK, _TASK_SEARCH),
}

admin.site.unregister(Group)  # roles stand in for permissions
admin.site.site_header = gettext_lazy("Plothole repairs")
admin.site.disable_action("delete_selected")
for model, fields in REPAIRABLE.items():
    columns, searches = _LISTS.get(model, ([], []))
    admin.site.register(
        model,
        RepairAdmin,
        fields=fields,
        form=_FORMS.get(model, forms.ModelForm),
        list_display=[*RepairAdmin.list_display, *columns],
        search_fields=[*fields, *searches],
    )
