"""Reading the files in `stories/`, each of which holds one story with all that the sample says about it.

A file's name is the book's key. It has:

- `title` and `text`;
- `events`: the key events in order, each under a short name, with a quote from the story;
- `summaries.SYSTEM.text`;
- `summaries.SYSTEM.tells`: for each event that the summary tells, a quote from the summary;
- `summaries.SYSTEM.readings.RATER`: that rater's annotations, each with the validator's verdict. An empty list
  means that the rater read the summary and found nothing confusing.
"""

import tomllib
from importlib.resources import files
from typing import Any

from annotation.models import EventList, Rater
from plothole.exchange.imports import batch as b
from scoring.analysis.readings import RaterKey
from summarization.library import build_summary
from summarization.text.books.parsed import ParsedBook

Table = dict[str, Any]

_LANGUAGE = "en"
_WHERE = "sample"
_VALIDATOR = "model-labelled-validator"
_CHECKER = RaterKey(Rater.Source.JUDGE, "model-labelled-checker")
# Three raters take the place of annotators, so that the sample can show agreement and a judge's report card.
_RATERS = {
    "rater-1": RaterKey(Rater.Source.HUMAN, "model-labelled-rater-1"),
    "rater-2": RaterKey(Rater.Source.HUMAN, "model-labelled-rater-2"),
    "rater-3": RaterKey(Rater.Source.HUMAN, "model-labelled-rater-3"),
    "judge": RaterKey(Rater.Source.JUDGE, "model-labelled-judge"),
}


def read_sample() -> tuple[list[ParsedBook], b.Batch]:
    """The stories, and everything else as an import."""
    books = []
    batch = b.Batch()
    for file in sorted(files("plothole.sample").joinpath("stories").iterdir(), key=lambda file: file.name):
        if not file.name.endswith(".toml"):
            continue
        key = file.name.removesuffix(".toml")
        story = tomllib.loads(file.read_text(encoding="utf-8"))
        books.append(ParsedBook(key, story["text"], story["title"], language=_LANGUAGE))
        _add_events(batch, key, story)
        for system, summary in story["summaries"].items():
            summary_key = b.SummaryKey(key, system)
            batch.summaries.append(b.SummaryRecord(_WHERE, summary_key, summary["text"]))
            _add_coverage(batch, summary_key, summary, list(story["events"]))
            for rater, annotations in summary["readings"].items():
                _add_reading(batch, summary_key, _RATERS[rater], annotations)
    return books, batch


def _add_events(batch: b.Batch, book: str, story: Table) -> None:
    text = story["text"]
    for number, event in enumerate(story["events"].values(), start=1):
        record = b.KeyEventRecord(
            _WHERE,
            book,
            number,
            event["text"],
            position=text.index(event["quote"]) / len(text),
            quote=event["quote"],
            origin=EventList.Origin.BOOK,
            model=_CHECKER.name,
            is_edited=False,
        )
        batch.key_events.append(record)


def _add_coverage(batch: b.Batch, key: b.SummaryKey, summary: Table, events: list[str]) -> None:
    split = build_summary(summary["text"], _LANGUAGE)
    for number, event in enumerate(events, start=1):
        quote = summary["tells"].get(event, "")
        sentence = None
        if quote:
            sentence = _sentence_at(split.text.index(quote), split.sentences)
        batch.event_answers.append(b.EventAnswerRecord(_WHERE, key, _CHECKER, number, sentence, quote))


def _sentence_at(offset: int, sentences: list[list[int]]) -> int:
    return next(index for index, (_start, end) in enumerate(sentences) if offset < end)


def _add_reading(batch: b.Batch, key: b.SummaryKey, rater: RaterKey, annotations: list[Table]) -> None:
    batch.readings.append(b.ReadingRecord(_WHERE, key, rater))
    for annotation in annotations:
        name = f"sample-{len(batch.annotations) + 1}"
        quotes = [b.Quote(quote) for quote in annotation["quotes"]]
        question, types = annotation["question"], annotation["types"]
        batch.annotations.append(b.AnnotationRecord(_WHERE, key, rater, quotes, question, types, name))
        verdict, reasons = annotation["verdict"], annotation.get("reasons", [])
        batch.validations.append(b.ValidationRecord(_WHERE, name, _VALIDATOR, verdict, reasons, comment=""))
