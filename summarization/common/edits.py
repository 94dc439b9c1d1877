"""Forms that are left open while someone else changes the same settings."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _


class EditsOnly(forms.BaseForm):
    """A field that was not edited keeps today's value. One that was also changed elsewhere is shown as a clash."""

    def track_edits(self) -> None:
        """The page then sends what it showed along with each field."""
        for name, field in self.fields.items():
            if name in self.initial:
                field.show_hidden_initial = not self.is_bound or self.add_initial_prefix(name) in self.data

    def is_meant(self, name: str) -> bool:
        """Whether the person means the value that they sent, and has not just left it there."""
        return name in self.changed_data

    def clean(self) -> Any:
        for field in self:
            if field.field.show_hidden_initial and field.name in self.cleaned_data:
                self._merge(field)
        return super().clean()

    def _merge(self, field: forms.BoundField) -> None:
        shown = self.data[field.html_initial_name]
        if not self.is_meant(field.name):
            self.cleaned_data[field.name] = self.initial[field.name]
        elif _differs(field, shown) and _differs(field, field.data):
            stored = "" if field.initial is None else str(field.initial)
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data[field.html_initial_name] = stored
            clash = _("This was changed to “{value}” after you opened the page. To use your value instead, save again.")
            self.add_error(field.name, clash.format(value=stored))


class EditsOnlyForm(EditsOnly, forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.track_edits()


def _differs(field: forms.BoundField, value: Any) -> bool:
    """From what is stored now."""
    return field.field.has_changed(_as_typed(field.initial), _as_typed(value))


def _as_typed(value: Any) -> Any:
    """Browsers send line ends as CRLF, and forms strip a text."""
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else value
