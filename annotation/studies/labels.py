"""Choosing a study's summaries by their labels, written as `genre=fantasy` or `length=100..400`.

Every summary also has the labels `language` and `random_sample`.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from annotation.models import Study
from summarization.errors import Refused
from summarization.models import Summary, SummaryLabel
from summarization.text.scripts import script_of

LANGUAGE = "language"
RANDOM_SAMPLE = "random_sample"
MOST_OPTIONS = 100  # a label with more values is offered only if they are numbers
MOST_NUMBERS = 12  # a label with more is offered in thirds
ENGLISH = "en"


class LabelSelect(NamedTuple):
    name: str
    options: list[tuple[str, str]]  # each label, and its value alone
    chosen: str  # a value


def languages_of(study: Study, summaries: QuerySet[Summary]) -> dict[int, str]:
    """By summary, without region or script. Empty where nothing in the study names a language."""
    stated = {_primary(code) for code in study.summaries.values_list("language", flat=True).distinct()} - {""}
    default = _primary(study.language) or (ENGLISH if stated else "")
    languages = {pk: _primary(code) or default for pk, code in summaries.values_list("pk", "language")}
    if stated - {default}:
        for pk, text in summaries.filter(language="").values_list("pk", "text").iterator(200):
            languages[pk] = script_of(text) or default
    return languages


def with_labels(study: Study, wanted: Iterable[str]) -> QuerySet[Summary]:
    """Those that have every label that is named, with any of the values given for it."""
    by_name = defaultdict(list)
    for label in wanted:
        name, _sign, value = label.partition("=")
        by_name[name.strip()].append(value.strip())
    summaries = study.summaries
    for name, values in by_name.items():
        has_one = Q()
        for value in values:
            has_one |= _has_label(study, name, value)
        summaries = summaries.filter(has_one)
    return summaries


def label_options(study: Study) -> dict[str, list[str]]:
    """The values to offer, for each label that tells the study's summaries apart."""
    options = {}
    languages = sorted(set(languages_of(study, study.summaries).values()))
    if len(languages) > 1:
        options[LANGUAGE] = languages
    if study.sample_draws.exists():
        options[RANDOM_SAMPLE] = ["yes"]
    by_name = defaultdict(list)
    for name, value in sorted(labels_in(study.summaries).values_list("name", "value")):
        by_name[name].append(value)
    total = study.summaries.count() if by_name else 0
    for name, values in by_name.items():
        offered = _options_among(values)
        is_on_all = len(offered) == 1 and len(values) == total
        if offered and not is_on_all:
            options[name] = offered
    return options


def label_selects(study: Study, chosen: Sequence[str] = ()) -> list[LabelSelect]:
    """One for each label on offer, and one more for each further choice, so that a form loses none of them."""
    offered = label_options(study)
    choices = [label.partition("=") for label in chosen]
    selects = []
    for name in dict.fromkeys([*offered, *(name for name, _sign, _value in choices)]):
        values = [value for other, _sign, value in choices if other == name]
        options = [(f"{name}={value}", value) for value in dict.fromkeys([*offered.get(name, []), *values])]
        selects += [LabelSelect(name, options, value) for value in values or [""]]
    return selects


def labels_in(summaries: QuerySet[Summary]) -> QuerySet[SummaryLabel]:
    return SummaryLabel.objects.filter(summary__in=summaries)


def _has_label(study: Study, name: str, value: str) -> Q:
    if name == LANGUAGE:
        summaries = [pk for pk, code in languages_of(study, study.summaries).items() if code == _primary(value)]
        if summaries:
            return Q(pk__in=summaries)
    elif (name, value) == (RANDOM_SAMPLE, "yes") and (draw := study.sample_draws.last()):
        return Q(pk__in=draw.summaries)
    labels = labels_in(study.summaries).filter(name=name)
    known = set(labels.values_list("value", flat=True))
    matching = [value] if value in known else _within(value, known)
    if not matching:
        offered = [label for select in label_selects(study) for label, _value in select.options]
        of_that_name = [label for label in offered if label.startswith(f"{name}=")]
        problem = _("No summary of the study has the label “{label}”. There are: {known}.")
        known_labels = ", ".join((of_that_name or offered)[:30]) or _("none")
        raise Refused(problem.format(label=f"{name}={value}"[:80], known=known_labels))
    return Q(pk__in=labels.filter(value__in=matching).values("summary"))


def _within(span: str, values: Iterable[str]) -> list[str]:
    """Both ends count. Nothing is within what is no span of numbers."""
    low, _dots, high = span.partition("..")
    return [value for value in values if _number(low) <= _number(value) <= _number(high)]


def _options_among(values: list[str]) -> list[str]:
    distinct = sorted(set(values))
    numbers = sorted((value for value in distinct if math.isfinite(_number(value))), key=_number)
    words = sorted(set(distinct) - set(numbers))
    if len(numbers) > MOST_NUMBERS:
        size = math.ceil(len(numbers) / 3)
        thirds = [numbers[start : start + size] for start in range(0, len(numbers), size)]
        numbers = [f"{third[0]}..{third[-1]}" for third in thirds]
    return numbers + words if len(words) <= MOST_OPTIONS else []


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _primary(code: str) -> str:
    return code.partition("-")[0]
