"""The comparison screen's draft: one entry for each criterion and each remark."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotation.desk.screens.base import Screen
from annotation.desk.values import expect, one_of, text
from annotation.models import Preference
from annotation.protocols import in_readers_language
from annotation.protocols.base import REMARKS
from summarization.errors import Refused
from summarization.text.cleaning import normalize


class CompareScreen(Screen):
    def context(self) -> dict[str, Any]:
        criteria = _as_shown(self.task.study.protocol.criteria)
        return {"criteria": criteria.items(), "remarks": _as_shown(REMARKS)}

    def clean(self, key: str, value: Any) -> Any:
        if key in REMARKS:
            return text(value)
        one_of(key, self.task.study.protocol.criteria, "criterion")
        if value is None:  # taken back
            return None
        choice = one_of(expect(value, dict).get("choice"), ["", *Preference.Choice.values], "choice")
        return {"choice": choice, "reason": text(value.get("reason"))}

    def commit(self, values: dict[str, Any]) -> None:
        for criterion, label in _as_shown(self.task.study.protocol.criteria).items():
            answer = values.get(criterion, {})
            if not answer.get("choice"):
                raise Refused(_("“{criterion}” still needs a choice.").format(criterion=label))
            if not answer["reason"].strip():
                raise Refused(_("“{criterion}” still needs a reason.").format(criterion=label))
            stored = {"choice": answer["choice"], "reason": normalize(answer["reason"])}
            Preference.objects.update_or_create(task=self.task, criterion=criterion, defaults=stored)
        self.task.remarks = {key: normalize(values[key]) for key in REMARKS if values.get(key, "").strip()}

    def stored_values(self) -> dict[str, Any]:
        choices = {row.criterion: {"choice": row.choice, "reason": row.reason} for row in self.task.preferences.all()}
        written = REMARKS.keys() & {*self.task.draft, *self.task.remarks}
        return choices | {key: self.task.remarks.get(key, "") for key in written}


def _as_shown(labels: Mapping[str, str]) -> dict[str, str]:
    return {key: in_readers_language(label) for key, label in labels.items()}
