"""Summaries with everyone's marks. The notes on a sentence follow it in the page, and styles move them aside."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from annotation.models import Study
from scoring.analysis.readings import Reading, group_by
from scoring.report.site.notes import Note, load_notes
from scoring.report.site.paging import Entry, Page
from scoring.results.stretches import BY_JUDGE, BY_PEOPLE, FAILED, Highlight, Stretch, stretches_of
from summarization.common.database import in_batches
from summarization.models import Summary
from summarization.text.sentences import sentences_under

MOST_UNFOLDED = 3  # notes on one sentence


class SentenceNotes(NamedTuple):
    number: int  # from 1
    anchor: str
    notes: list[Note]
    marked_by: int
    read_by: int

    @property
    def is_folded(self) -> bool:
        return len(self.notes) > MOST_UNFOLDED


class Passage(NamedTuple):
    """The text up to the end of the next sentence that has notes, or else the rest."""

    stretches: list[Stretch]
    sentence: SentenceNotes | None


class MarkedSummary(NamedTuple):
    entry: Entry
    summary: Summary
    readings: list[Reading]
    passages: list[Passage]
    unplaced: list[Note]

    def addressed_notes(self) -> Iterator[tuple[str, Note]]:
        for _stretches, sentence in self.passages:
            if sentence:
                yield from ((f"{self.entry.page_address}#{sentence.anchor}", note) for note in sentence.notes)
        yield from ((self.entry.address, note) for note in self.unplaced)


def marked_summaries(
    study: Study, pages: list[Page], readings: dict[int, list[Reading]]
) -> Iterator[tuple[Page, list[MarkedSummary]]]:
    entries = [entry for page in pages for entry in page.entries]
    marked = _load(study, entries, readings)
    for page in pages:
        yield page, list(islice(marked, len(page.entries)))


def _load(study: Study, entries: list[Entry], readings: dict[int, list[Reading]]) -> Iterator[MarkedSummary]:
    for batch in in_batches(entries):
        summaries = Summary.objects.in_bulk([entry.summary for entry in batch])
        notes = load_notes(study, summaries)
        for entry in batch:
            pk = entry.summary
            yield _mark(entry, summaries[pk], readings.get(pk, []), notes.get(pk, []))


def _mark(entry: Entry, summary: Summary, readings: list[Reading], notes: list[Note]) -> MarkedSummary:
    by_sentence = group_by(notes, lambda note: min(sentences_under(summary.sentences, note.spans), default=None))
    noted = sorted(index for index in by_sentence if index is not None)
    ends = [summary.sentences[index][1] for index in noted]
    people = sum(not reading.rater.is_judge for reading in readings)
    stretches = stretches_of(summary.text, _highlights(summary, readings, notes), people, cuts=ends)

    passages, first = [], 0
    for index, end in zip(noted, ends, strict=True):
        marked_by = sum(index in reading.flagged for reading in readings)
        read_by = sum(index not in reading.failed for reading in readings)
        sentence = SentenceNotes(index + 1, f"{entry.anchor}-{index + 1}", by_sentence[index], marked_by, read_by)
        last = bisect_left(stretches, end, key=lambda stretch: stretch.start)
        passages.append(Passage(stretches[first:last], sentence))
        first = last
    passages.append(Passage(stretches[first:], None))
    return MarkedSummary(entry, summary, readings, passages, by_sentence.get(None, []))


def _highlights(summary: Summary, readings: list[Reading], notes: list[Note]) -> list[Highlight]:
    highlights = []
    for note in notes:
        kind = BY_JUDGE if note.rater.is_judge else BY_PEOPLE
        highlights += [Highlight(start, end, kind, note.rater.name) for start, end in note.spans]
    for reading in readings:
        for index in reading.failed:
            start, end = summary.sentences[index]
            highlights.append(Highlight(start, end, FAILED))
    return highlights
