"""Loading a batch: all of it or nothing, and nothing twice."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext_lazy

from annotation.assignment.sample import store_draw
from annotation.large_changes import change_study
from annotation.models import ErrorType, SampleDraw, Study
from annotation.models.events import log
from annotation.protocols import in_readers_language
from annotation.studies.setup import create_study, give_protocol
from annotation.studies.versions import record_version
from plothole.exchange.imports import mqm
from plothole.exchange.imports.batch import Batch
from plothole.exchange.imports.bundle.restoring import note_own_settings, note_what_is_left, restore
from plothole.exchange.imports.bundle.target import is_empty
from plothole.exchange.imports.edits import Edits
from plothole.exchange.imports.error_types import add_or_refuse_types, take_severities
from plothole.exchange.imports.labels import store_labels
from plothole.exchange.imports.sources import store_sources
from plothole.exchange.imports.summaries import Built, build_summaries, store_summaries, summaries_named_in
from plothole.exchange.imports.summary_labels import store_summary_labels
from plothole.exchange.imports.tasks import Tasks
from summarization.common.access import Person
from summarization.common.database import exclusively
from summarization.common.rehearsal import rehearsal
from summarization.errors import Refused
from summarization.library import WaitFor, measuring_summaries
from summarization.text.cleaning import normalize, storable
from summarization.text.languages import english_name

MAX_PROBLEMS = 1000
_COUNTED = {
    "summaries": ngettext_lazy("{count:,} summary", "{count:,} summaries", "count"),
    "sources": ngettext_lazy("{count:,} source", "{count:,} sources", "count"),
    "labels": ngettext_lazy("{count:,} value of an extra column", "{count:,} values of extra columns", "count"),
    "languages": ngettext_lazy("{count:,} summary’s language", "{count:,} summaries’ languages", "count"),
    "steps": ngettext_lazy("{count:,} step", "{count:,} steps", "count"),
    "systems": ngettext_lazy("{count:,} system", "{count:,} systems", "count"),
    "readings": ngettext_lazy("{count:,} reading", "{count:,} readings", "count"),
    "annotations": ngettext_lazy("{count:,} annotation", "{count:,} annotations", "count"),
    "changed annotations": ngettext_lazy("{count:,} changed annotation", "{count:,} changed annotations", "count"),
    "passages": ngettext_lazy("{count:,} passage", "{count:,} passages", "count"),
    "validations": ngettext_lazy("{count:,} validation", "{count:,} validations", "count"),
    "preferences": ngettext_lazy("{count:,} preference", "{count:,} preferences", "count"),
    "comparisons": ngettext_lazy("{count:,} comparison", "{count:,} comparisons", "count"),
    "remarks": ngettext_lazy("{count:,} note on a comparison", "{count:,} notes on comparisons", "count"),
    "failed sentences": ngettext_lazy("{count:,} failed sentence", "{count:,} failed sentences", "count"),
    "tasks": ngettext_lazy("{count:,} task that does not count", "{count:,} tasks that do not count", "count"),
    "key events": ngettext_lazy("{count:,} key event", "{count:,} key events", "count"),
    "coverage checks": ngettext_lazy("{count:,} coverage check", "{count:,} coverage checks", "count"),
    "marks": ngettext_lazy("{count:,} mark", "{count:,} marks", "count"),
    "verdicts": ngettext_lazy("{count:,} verdict", "{count:,} verdicts", "count"),
}


@dataclass(frozen=True)
class Report:
    added: Counter[str]
    notes: list[str]
    changes: list[str] = field(default_factory=list)
    additions: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = ", ".join(_COUNTED[what].format(count=count) for what, count in self.added.items())
        return counts or _("nothing new")


def load(batch: Batch, study: Study, source: str, actor: Person | None, *, preview: bool = False) -> Report:
    """The study may be unsaved. A preview does all the same work, but as a rehearsal."""
    may_be_edits = study.pk and any(file.is_an_export for file in batch.table_files)
    if not (batch.holds_labels or batch.summaries or batch.bundle or batch.problems or may_be_edits):
        raise Refused(_("{source} contains no summaries or annotations.").format(source=source))
    built = build_summaries(batch, study.language)
    summaries = [summary for _where, summary in built.values()]
    with measuring_summaries(summaries) as wait_for, rehearsal() if preview else nullcontext():
        edits = Edits(batch.table_files, study)
        attempt = partial(_attempt, batch, built, wait_for, study, source, actor, preview=preview)
        report = change_study(study, attempt, new_rows=batch.size)
        report.notes.extend(edits.notes())
    return report


def _attempt(
    batch: Batch, built: Built, wait_for: WaitFor, study: Study, source: str, actor: Person | None, *, preview: bool
) -> Report:
    """An earlier attempt may have been given up, after it had saved the summaries."""
    batch = batch.copy()
    for _where, summary in built.values():
        summary.pk = None
    with nullcontext() if preview else exclusively("library"):
        added = _store(batch, built, wait_for, study, actor, preview=preview)
        report = Report(+added, list(dict.fromkeys(batch.notes)), batch.changes, batch.additions)
        if report.added:
            detail = _("{counts} from {source}").format(counts=report, source=storable(source)[:300])
            log(study, actor, gettext_noop("imported"), detail)
    return report


def _store(
    batch: Batch, built: Built, wait_for: WaitFor, study: Study, actor: Person | None, *, preview: bool
) -> Counter[str]:
    has_labels = batch.holds_labels
    added = Counter[str]()
    is_new = study.pk is None
    _prepare_study(batch, built, study, has_labels)
    was_empty = is_empty(study)
    with nullcontext() if preview else study.locked():
        if batch.holds_mqm:
            mqm.fit_severities(batch, study)
        take_severities(batch, study)
        add_or_refuse_types(batch, study)
        record_version(study)
        summaries = store_summaries(batch, built, wait_for, study, actor, added)
        store_summary_labels(batch, study, summaries, actor, added)
        store_sources(batch, study, added)
        if added["sources"]:  # some summaries may have moved to a book of the study's own
            summaries = summaries_named_in(batch, study)
        _store_sample(batch, study, was_empty=was_empty)
        if batch.bundle and batch.bundle.is_complete and was_empty:
            restore(batch, batch.bundle, study, summaries, added)
        elif has_labels:
            store_labels(batch, Tasks(batch, study, summaries), added)
        if batch.bundle and not was_empty:
            note_what_is_left(batch, batch.bundle, study, added)
        elif batch.bundle and not is_new and not batch.bundle.is_of(study):
            note_own_settings(batch)
    refuse_problems(batch)
    return added


def refuse_problems(batch: Batch) -> None:
    problems = [storable(problem) for problem in dict.fromkeys(batch.problems)]
    shown = problems[:MAX_PROBLEMS]
    hidden = len(problems) - len(shown)
    if hidden:
        shown.append(_("And {count:,} more.").format(count=hidden))
    if shown:
        raise Refused(*shown)


def _prepare_study(batch: Batch, built: Built, study: Study, has_labels: bool) -> None:
    if study.pk is None and (made := Study.objects.filter(slug=study.slug).first()):  # by a command beside this one
        study.pk = made.pk
        study.refresh_from_db()
    if study.pk is None:
        if batch.protocol or batch.holds_mqm:
            give_protocol(study, batch.protocol or mqm.protocol_for(batch))
            study.shows_source = False  # which is for an admin to turn on
        if not batch.study:  # a zip brings its own settings
            _take_language(batch, built, study)
        for name, value in batch.study.items():
            setattr(study, name, value)
        create_study(study, with_types=not batch.error_types)
    if batch.protocol and batch.protocol.name != study.protocol.name:
        given, own = in_readers_language(batch.protocol.name), in_readers_language(study.protocol.name)
        problem = _("The import uses the protocol {given}, but the study “{study}” uses {own}.")
        raise Refused(problem.format(given=given, study=study, own=own))
    if batch.protocol and batch.protocol.weights != study.protocol.weights:
        batch.notes.append(
            _("The zip’s weights are not imported. The study keeps its own, which are under Set up → Settings.")
        )
    known = {name.casefold() for name in study.error_types.values_list("name", flat=True)}
    for details in batch.error_types:
        if details["name"].casefold() not in known:
            known.add(details["name"].casefold())
            ErrorType.objects.create(study=study, **details)
    if has_labels and (credit := normalize(batch.credit)) not in study.credit:
        if study.tasks.exists():  # else it is nobody's work but this
            batch.changes.append(_("“{credit}” is added to the study’s credit.").format(credit=credit[:300]))
        study.credit = f"{study.credit} {credit}".strip()
        study.save(update_fields=["credit"])


def _store_sample(batch: Batch, study: Study, *, was_empty: bool) -> None:
    own_seeds = list(study.sample_draws.values_list("seed", flat=True))
    if own_seeds or not was_empty:
        if batch.sample_draws and own_seeds != [draw.seed for draw in batch.sample_draws]:
            batch.notes.append(_("The zip’s random sample is not imported, because this study already has summaries."))
        return
    for seed, population, drawn_at, systems, books, practice_books in batch.sample_draws:
        draw = SampleDraw(study=study, seed=seed, population=population, drawn_at=drawn_at)
        store_draw(draw, list(study.systems.filter(name__in=systems)), books, practice_books)


def _take_language(batch: Batch, built: Built, study: Study) -> None:
    """A new study speaks the language of its summaries, if they agree on one."""
    languages = {summary.language for _where, summary in built.values()}
    if len(languages) == 1 and english_name(language := languages.pop()):
        study.language = language
        note = _("The new study uses the language of its summaries, {code}. You can change it under Set up → Settings.")
        batch.notes.append(note.format(code=language))
