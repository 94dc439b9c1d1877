"""The warning beside a ranking whose annotators read implausibly fast."""

from annotation.assignment.annotators import FASTEST_WORDS_PER_MINUTE, TOO_FAST
from annotation.models import Study
from scoring.analysis.ranking import Ranking
from scoring.analysis.readings import PEOPLE
from scoring.results.wording import gettext as _
from scoring.results.wording import ngettext, with_advice

Rushed = set[tuple[str, int]]  # a rater's name, and a summary


def rushed_readings(study: Study) -> Rushed:
    return set(study.tasks.readings().by_people().filter(TOO_FAST).values_list("rater__name", "summary"))


def on_rushed(ranking: Ranking, rushed: Rushed) -> str:
    """Empty unless the ranking rests on some of them."""
    if ranking.basis != PEOPLE:
        return ""
    readings = ranking.evaluation.readings_by(PEOPLE)
    count = sum((reading.rater.name, reading.summary) in rushed for reading in readings)
    if not count:
        return ""
    statement = ngettext(
        "{count:,} of the annotators’ {total:,} readings was implausibly fast: more than {words} words per minute. "
        "It still counts here, so the result may be wrong.",
        "{count:,} of the annotators’ {total:,} readings were implausibly fast: more than {words} words per minute. "
        "They still count here, so the result may be wrong.",
        count,
    ).format(count=count, total=len(readings), words=FASTEST_WORDS_PER_MINUTE)
    advice = _("An admin can check the “implausibly fast” tasks and exclude them, under Annotators and tasks → Tasks.")
    return with_advice(statement, advice)
