"""What the filter menus show for their keys, which stand in addresses and exports."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext_lazy, pgettext_lazy

from annotation.models import AGREED, EVERYONE, Study
from annotation.models.labels import STATUS_LABELS
from annotation.protocols import in_readers_language
from scoring.results.preferences import TIE
from scoring.results.wording import reword

FILTER_LABELS = {
    "system": pgettext_lazy("filter", "system"),
    "rater": pgettext_lazy("filter", "rater"),
    "judge": pgettext_lazy("filter", "against"),
    "type": pgettext_lazy("filter", "type"),
    "status": pgettext_lazy("filter", "status"),
    "verdict": pgettext_lazy("filter", "verdict"),
    "anchoring": pgettext_lazy("filter", "place in the text"),
    "severity": pgettext_lazy("filter", "severity"),
    "method": pgettext_lazy("filter", "method"),
    "with": pgettext_lazy("filter", "with"),
    "reason": pgettext_lazy("filter", "reason"),
    "flagged_by": pgettext_lazy("filter", "marked by"),
    "criterion": pgettext_lazy("filter", "criterion"),
    "winner": pgettext_lazy("filter", "winner"),
}
_RATERS = {EVERYONE: gettext_lazy("Annotators"), AGREED: gettext_lazy("Adjudicated reading")}
_OPTIONS: dict[str, Mapping[str, Any]] = {
    "rater": _RATERS,
    "judge": _RATERS,
    "also_by": _RATERS,
    "scored_by": _RATERS,
    "status": STATUS_LABELS,
    "verdict": {
        "any": pgettext_lazy("verdict", "any"),
        "doubted": pgettext_lazy("verdict", "partial or disagree"),
        "agree": pgettext_lazy("verdict", "agree"),
        "partial": pgettext_lazy("verdict", "partial"),
        "disagree": pgettext_lazy("verdict", "disagree"),
    },
    "reason": {
        "not_about_span": pgettext_lazy("reason to disagree", "not about the span"),
        "answered": pgettext_lazy("reason to disagree", "answered"),
        "unimportant": pgettext_lazy("reason to disagree", "unimportant"),
        "other": pgettext_lazy("reason to disagree", "other"),
        "none": pgettext_lazy("reason to disagree", "none"),
    },
    "anchoring": {
        "exact": pgettext_lazy("anchoring", "exact"),
        "ambiguous": pgettext_lazy("anchoring", "ambiguous"),
        "unlocated": pgettext_lazy("anchoring", "not in the text"),
    },
    "method": {
        "hierarchical": pgettext_lazy("method", "hierarchical"),
        "incremental": pgettext_lazy("method", "incremental"),
        "single": pgettext_lazy("method", "single"),
        "revise": pgettext_lazy("method", "revise"),
    },
    "with": {
        "failed sentences": pgettext_lazy("summaries with", "failed sentences"),
        "several people": pgettext_lazy("summaries with", "several annotators"),
        "length": pgettext_lazy("summaries with", "length"),
        "repeated trigrams": pgettext_lazy("summaries with", "repeated trigrams"),
        "novel trigrams": pgettext_lazy("summaries with", "novel trigrams"),
    },
    "flagged_by": {
        "people": pgettext_lazy("flagged by", "annotators"),
        "judge": pgettext_lazy("flagged by", "judge"),
    },
    "winner": {TIE: gettext_lazy("(tie)")},
}


def labelled(study: Study, name: str, keys: Iterable[str]) -> list[tuple[str, str]]:
    """Each key of the filter `name`, with its label."""
    if name in ("type", "severity"):
        return [(key, in_readers_language(key)) for key in keys]
    if name == "criterion":
        labels = _translated_criteria(study)
    else:
        labels = {key: reword(str(label), study.protocol.words) for key, label in _OPTIONS.get(name, {}).items()}
    return [(key, labels.get(key, key)) for key in keys]


def _translated_criteria(study: Study) -> dict[str, str]:
    criteria = study.protocol.criteria
    shown = {key: in_readers_language(label) for key, label in criteria.items()}
    return {key: label for key, label in shown.items() if label != criteria[key]}
