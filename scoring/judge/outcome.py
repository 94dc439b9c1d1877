"""What has come of judging one system, in words: for the run's page and the command."""

from collections import Counter

from django.db.models import Sum
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import Rater, Task
from scoring.analysis.loading import load_readings
from scoring.analysis.readings import system_score
from scoring.judge.calibration import stale_judges
from scoring.judge.mending import describe_mends
from scoring.models import FailedSentence, MendCount
from summarization.models import System
from summarization.runs.jobs import Result


def outcome_of(judge: Rater, system: System) -> list[Result]:
    """The system's score so far, by the judge and by those that are made of it. Then how its replies were read."""
    study = judge.study
    stale = stale_judges(study)
    link = _("Go to the judge.")
    results = []
    for rater in [judge, *study.judges.filter(grader__source=judge, is_hidden=False)]:
        if text := _score_in_words(rater, system):
            details = [stale[rater]] if rater in stale else []
            results.append(Result(text, _page_of(rater), link, details))
    if details := _replies_in_words(judge, system):
        results.append(Result(_("Some of the model’s replies had problems."), _page_of(judge), link, details))
    return results


def sources_in_words(shown: Counter[str]) -> str:
    whole, passages = shown[Task.SourceShown.WHOLE], shown[Task.SourceShown.PASSAGES]
    if not passages:
        return _("The judge sees every source in full.")
    return _(
        "The judge sees the full source for {whole:,} of {total:,} texts. The other sources are too long for the "
        "model’s context window, so the judge sees only passages found by a search. If the search misses a passage, "
        "the judge may mark a correct statement as an error."
    ).format(whole=whole, total=whole + passages)


def _score_in_words(rater: Rater, system: System) -> str:
    readings = load_readings(rater.study, with_types=False, rater=rater, summary__system=system)
    score = system_score([reading for reading in readings if reading.judged])
    if not score.n:
        return ""
    total = rater.study.summaries.filter(system=system).count()
    text = ngettext(
        "{system} scores {score} by {judge}, on {read:,} of its {total:,} summary.",
        "{system} scores {score} by {judge}, on {read:,} of its {total:,} summaries.",
        total,
    ).format(system=system, score=score.describe(), judge=rater, read=score.n, total=total)
    shown = Counter(reading.source_shown for reading in readings if reading.source_shown)
    return f"{text} {sources_in_words(shown)}" if shown else text


def _replies_in_words(judge: Rater, system: System) -> list[str]:
    tasks = judge.tasks.filter(summary__system=system)
    mends = dict(MendCount.objects.filter(task__in=tasks).values_list("kind").annotate(Sum("count")))
    failed = FailedSentence.objects.filter(task__in=tasks).count()
    if not (mends or failed):
        return []
    failures = _("Sentences that failed, and are left out of the score: {count:,}").format(count=failed)
    return [*describe_mends(mends), failures]


def _page_of(rater: Rater) -> str:
    return reverse("judge-detail", args=[rater.study.slug, rater.pk])
