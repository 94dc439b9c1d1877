"""Turning on the two settings that keep work blind, when a study's data first calls for them.

Each is empty until then, or until an admin sets it. After that it is never changed here.
"""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import Annotation, Rater, Study, Task
from annotation.models.events import log
from summarization.text.markup import has_styles

BLINDING_SETTINGS = ("widen_spans", "plain_summaries")
MARKS_SAMPLED = 100  # of each judge
_STYLE_SIGNS = ("*", "_", "#", "`", "~~", "===", "- ", "+ ", "---")  # so that most texts never leave the database
# What the log says is stored in English, which is also how it is found again.
_TURNED_ON = {
    "widen_spans": gettext_noop("widened spans"),
    "plain_summaries": gettext_noop("made texts plain"),
}
_EXPLANATIONS = {
    "widen_spans": gettext_noop(
        "Validators see every span as whole sentences. This was turned on because a judge marked whole sentences, "
        "so validators could have recognized which annotations were the judge’s."
    ),
    "plain_summaries": gettext_noop(
        "Annotators see all texts without formatting. This was turned on because some texts had Markdown, "
        "such as bold type, so annotators could have recognized the systems."
    ),
}


def blind_study(study: Study) -> None:
    """Looks at all of its data."""
    has_a_sign = Q()
    for sign in _STYLE_SIGNS:
        has_a_sign |= Q(text__contains=sign)
    _blind(study, study.summaries.filter(has_a_sign).values_list("text", flat=True).iterator(200), study.judges)


def blind_task(task: Task) -> None:
    """Looks only at what this task is about to show, which is quick."""
    texts = [summary.text for summary in (task.summary, task.other_summary) if summary]
    judges = task.study.judges.filter(pk__in=task.validations.values("annotation__task__rater"))
    _blind(task.study, texts, judges if task.kind == Task.Kind.VALIDATE else [])


def explain_blinding(study: Study) -> list[str]:
    """For the admin: what was turned on for them, and still is on."""
    logged = set(study.events.filter(action__in=_TURNED_ON.values()).values_list("action", flat=True))
    settings = [setting for setting, action in _TURNED_ON.items() if action in logged and getattr(study, setting)]
    return [_(_EXPLANATIONS[setting]) for setting in settings]


def _blind(study: Study, texts: Iterable[str], judges: Iterable[Rater]) -> None:
    if study.plain_summaries is None and any(map(has_styles, texts)) and study.systems.count() > 1:
        _turn_on(study, "plain_summaries")
    if study.widen_spans is None and any(map(_marks_whole_sentences, judges)):
        _turn_on(study, "widen_spans")


def _marks_whole_sentences(judge: Rater) -> bool:
    """Most of the time. A judge that quotes spans takes a whole sentence now and then, as people do."""
    marks = Annotation.objects.filter(task__rater=judge, start__isnull=False).order_by("pk")
    rows = list(marks.values_list("start", "end", "task__summary__sentences")[:MARKS_SAMPLED])
    whole = sum([start, end] in sentences for start, end, sentences in rows)
    return whole > len(rows) / 2


@transaction.atomic
def _turn_on(study: Study, setting: str) -> None:
    if Study.objects.filter(pk=study.pk, **{setting: None}).update(**{setting: True}):
        log(study, None, _TURNED_ON[setting], "")
    study.refresh_from_db(fields=[setting])
