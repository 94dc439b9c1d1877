"""Fitting a judge that has probabilities to a study's people."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.large_changes import change_study
from annotation.models import Rater, Study
from annotation.models.events import log
from annotation.studies.parts import BookChoice
from scoring.analysis.agreement import Comparison
from scoring.analysis.calibrations import ALL_BOOKS, Staleness, out_of_date, record_of
from scoring.analysis.loading import in_books, load_readings
from scoring.analysis.readings import Reading
from scoring.judge.followers import add_follower, catch_up, check_still_there, origin_of
from scoring.judge.managing import clear_verdicts, why_kept
from scoring.judge.names import free_name
from scoring.judge.verdicts import follow
from scoring.stats.calibration import Observation, cross_fit
from summarization.common.access import Person
from summarization.errors import Refused

FEWEST_BOOKS = 10
FEWEST_OF_EACH = 30  # sentences that people marked, and that they did not
WEAKEST_SLOPE = 0.5  # in log odds, from a probability of 0 to one of 1
_STALENESS = {
    Staleness.LABELS_CHANGED: gettext_noop(
        "“{judge}” is out of date: some annotations that were used to calibrate it have since been excluded or changed."
    ),
    Staleness.MAY_HAVE_CHANGED: gettext_noop(
        "“{judge}” may be out of date: some annotations are excluded, and they may have been used to calibrate it."
    ),
    Staleness.SAW_TEST_BOOKS: gettext_noop(
        "“{judge}” is out of date: it was calibrated on annotations that are now in the test part."
    ),
}


class Calibrated(NamedTuple):
    judge: Rater
    message: str


def calibrate(judge: Rater, actor: Person | None, part: str = "") -> Calibrated:
    """Done again, it changes nothing unless the labels have changed, and never marks that went out for validation.

    Unless a `part` is named, a study that is split keeps its test books out of the fit.
    """
    study, origin = judge.study, origin_of(judge)
    if origin.calibration:
        message = _("“{judge}” is calibrated already. To fit it again, calibrate “{source}”.")
        raise Refused(message.format(judge=origin, source=origin.source))
    part = part or ("dev" if study.split else "")
    pairs = _read_by_both(origin.rater, None if part == ALL_BOOKS else BookChoice(part).of(study))
    books = _observations(pairs)
    _check_enough(origin.rater, books)
    fit = cross_fit(books)
    fitted_to = record_of((person for person, _judge in pairs), part if study.split else "")
    origin.rater.study = study  # so that it sees the settings as they are read afresh
    store = partial(_store, origin.rater, fit.stored(), fitted_to, books_in_words(len(books), part), actor)
    result = change_study(study, store, catch_up=lambda stored, new_tasks: catch_up(stored.judge, new_tasks))
    if fit.fits[-1].slope < WEAKEST_SLOPE:
        warning = _("Its probabilities barely predict which sentences annotators mark, so do not rely on its scores.")
        return result._replace(message=f"{result.message} {warning}")
    return result


def _store(
    source: Rater, calibration: dict[str, Any], fitted_to: dict[str, Any], fitted_on: str, actor: Person | None
) -> Calibrated:
    study = source.study
    with study.locked():
        check_still_there(source)
        earlier = list(source.followers.filter(calibration__isnull=False).order_by("pk"))
        for grader in earlier:
            if grader.calibration == calibration:
                grader.fitted_to = fitted_to
                grader.save()
                message = _("“{judge}” is already calibrated to the annotators on {books}. Nothing changed.")
                return Calibrated(grader.rater, message.format(judge=grader, books=fitted_on))
        if earlier and not why_kept(earlier[-1].rater):
            grader = earlier[-1]
            clear_verdicts(grader.rater.tasks.all())
            grader.calibration = calibration
            grader.fitted_to = fitted_to
            grader.save()
            follow(grader, source.tasks.all())
            message = _(
                "“{judge}” is now calibrated to the annotators on {books}. This replaces its earlier calibration."
            )
            result = Calibrated(grader.rater, message.format(judge=grader, books=fitted_on))
        else:
            name = free_name(study, f"{source.name[:170]}-calibrated")
            rater = add_follower(source, name, calibration=calibration, fitted_to=fitted_to)
            message = _("Added the judge “{judge}”, calibrated to the annotators on {books}.")
            result = Calibrated(rater, message.format(judge=name, books=fitted_on))
        detail = _("{judge}, calibrated to the annotators on {books}").format(judge=result.judge, books=fitted_on)
        log(study, actor, gettext_noop("calibrated"), detail)
    return result


def stale_judges(study: Study) -> dict[Rater, str]:
    """Each with a sentence that says why."""
    stale = out_of_date(study)
    judges = study.judges.filter(name__in=stale)
    return {judge: _(_STALENESS[stale[judge.name]]).format(judge=judge) for judge in judges}


def books_in_words(count: int, part: str) -> str:
    phrases = {
        "": ngettext("{count:,} book", "{count:,} books", count),
        ALL_BOOKS: ngettext("{count:,} book of dev and test", "{count:,} books of dev and test", count),
        "dev": ngettext("{count:,} dev book", "{count:,} dev books", count),
        "test": ngettext("{count:,} test book", "{count:,} test books", count),
    }
    return phrases[part].format(count=count)


def _read_by_both(judge: Rater, books: list[str] | None) -> Sequence[tuple[Reading, Reading]]:
    judged = load_readings(judge.study, with_types=False, rater=judge, **in_books(books))
    people = load_readings(judge.study, with_types=False, rater__source=Rater.Source.HUMAN, **in_books(books))
    return Comparison.of(people, [reading for reading in judged if reading.judged]).pairs


def _observations(pairs: Sequence[tuple[Reading, Reading]]) -> dict[str, list[Observation]]:
    found = defaultdict(list)
    for person, reading in pairs:
        known = {index: value for index, value in enumerate(reading.probabilities or ()) if value is not None}
        mean = sum(known.values()) / len(known) if known else 0
        for index, probability in known.items():
            found[reading.book].append(Observation(probability, mean, index in person.flagged))
    return found


def _check_enough(judge: Rater, books: dict[str, list[Observation]]) -> None:
    flags = [row.flagged for rows in books.values() for row in rows]
    marked, clean = flags.count(True), flags.count(False)
    if len(books) < FEWEST_BOOKS or min(marked, clean) < FEWEST_OF_EACH:
        needed = _(
            "There are too few annotations. Calibration needs {books} books that both annotators and “{judge}” have "
            "read, with {sentences} sentences that annotators marked and {sentences} that they did not."
        ).format(books=FEWEST_BOOKS, judge=judge, sentences=FEWEST_OF_EACH)
        there_are = _("So far there are {books:,} books, with {marked:,} marked and {clean:,} unmarked sentences.")
        found = there_are.format(books=len(books), marked=marked, clean=clean)
        raise Refused(f"{needed} {found}")
