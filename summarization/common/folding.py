"""Forms that keep their rarely used fields out of the way."""

from collections.abc import Collection
from typing import Any

from django import forms


class Folding(forms.BaseForm):
    """The fields in `folded` are shown under “More settings”."""

    folded: Collection[str] = ()

    def is_unfolded(self) -> bool:
        """A refusal often names one of them, and what someone has just entered stays in sight."""
        return self.is_bound and (bool(self.errors) or any(name in self.folded for name in self.changed_data))

    def get_context(self) -> dict[str, Any]:
        context = super().get_context()
        fields = context["fields"]
        context["fields"] = [(field, errors) for field, errors in fields if field.name not in self.folded]
        context["folded_fields"] = [field for field, _errors in fields if field.name in self.folded]
        return context
