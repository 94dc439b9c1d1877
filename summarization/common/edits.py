"""Forms that are left open while someone else changes the same settings."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _


class EditsOnlyForm(forms.ModelForm):
    """A field that was not edited keeps today's value. One that was also changed elsewhere is shown as a clash."""

    def __init__(self, data: Any = None, *args: Any, **kwargs: Any) -> None:
        super().__init__(None if data is None else data.copy(), *args, **kwargs)
        for name, field in self.fields.items():
            field.show_hidden_initial = not self.is_bound or self.add_initial_prefix(name) in self.data

    def clean(self) -> Any:
        for field in self:
            if field.field.show_hidden_initial and field.name in self.cleaned_data:
                self._merge(field)
        return super().clean()

    def _merge(self, field: forms.BoundField) -> None:
        shown = self.data[field.html_initial_name]
        if field.name not in self.changed_data:
            self.cleaned_data[field.name] = self.initial[field.name]
        elif _differs(field, shown) and _differs(field, field.data):
            self.data[field.html_initial_name] = _as_text(field.initial)  # type: ignore[index]
            clash = _("This was changed to “{value}” after you opened the page. Save again to replace that with yours.")
            self.add_error(field.name, clash.format(value=_as_text(field.initial)))


def _differs(field: forms.BoundField, value: Any) -> bool:
    """From what is stored now. Browsers send line ends as CRLF."""
    return field.field.has_changed(field.initial, value.replace("\r\n", "\n") if isinstance(value, str) else value)


def _as_text(value: object) -> str:
    return "" if value is None else str(value)
