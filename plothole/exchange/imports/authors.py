"""The JSON shapes of the BooookScore release. Each file is `{book: something}`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from annotation.models import Validation
from plothole.exchange.imports import batch as b
from plothole.exchange.imports.batch import need, texts
from plothole.exchange.imports.summary_cells import summary_in
from scoring.analysis.readings import RaterKey
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.text.sentences import split_sentences

_VERDICTS = {"agree": "agree", "partially agree": "partial", "don't agree": "disagree"}
_REASONS = dict(zip("ABCD", Validation.Reason.values, strict=True))


@dataclass(frozen=True)
class AuthorsFile:
    batch: b.Batch
    name: str
    content: dict[str, Any]
    system: str

    def shape(self) -> str:
        first = next((value for value in self.content.values() if value), None)
        if isinstance(first, dict):
            for key, shape in (("final_summary", "steps"), ("singles", "human"), ("annotations", "validations")):
                if key in first:
                    return shape
            return "judge" if all(isinstance(value, dict) for value in first.values()) else "summaries"
        if isinstance(first, list):
            return "steps" if isinstance(first[0], str) else "judge"
        return "judge" if first is None and None in self.content.values() else "summaries"

    def lists_sentences(self) -> bool:
        """Of a file that looks like steps. A step is a whole summary, so it has several sentences."""
        lists = [value for value in self.content.values() if isinstance(value, list)]
        items = []
        for value in lists[:20]:
            items += [item[:2000] for item in value[:20] if isinstance(item, str)]
        return sum(len(split_sentences(item)) <= 1 for item in items) > len(items) / 2

    def read_summaries(self) -> None:
        for book, value in self.content.items():
            with self._at(book) as where:
                given = value if isinstance(value, list | str) else need(value, str, _("The summary"))
                text = summary_in(given, self.batch.notes)
                self.batch.summaries.append(b.SummaryRecord(where, self._summary_key(book), text))

    def read_steps(self, *, are_final: bool) -> None:
        """Unless they `are_final`, the summaries are those of another file, after clean-up."""
        for book, value in self.content.items():
            with self._at(book) as where:
                steps = list(_merge_tree(value) if isinstance(value, dict) else _timeline(value))
                if not steps:
                    raise Refused(_("It has no steps."))
                self.batch.steps[self._summary_key(book)] = steps
                if are_final:
                    self.batch.summaries.append(b.SummaryRecord(where, self._summary_key(book), steps[-1]["text"]))

    def read_judge(self, rater: str, missing_books: str, never_read: frozenset[str] = frozenset()) -> None:
        rater_key = RaterKey("judge", clean_name(rater, "judge run"))
        listed, lists_clean_sentences = set(), False
        for book, value in self.content.items():
            with self._at(book) as where:
                summary_key = self._summary_key(book)
                listed.add(summary_key.book)
                self.batch.readings.append(b.ReadingRecord(where, summary_key, rater_key))
                if isinstance(value, dict):
                    value = [need(verdict, dict, _("A verdict")) | {"span": span} for span, verdict in value.items()]
                seen = Counter[str]()
                for verdict in need(value or [], list, _("The verdicts")):
                    span = need(need(verdict, dict, _("A verdict")).get("span"), str, "“span”")
                    question = " ".join(texts(verdict.get("questions"), "“questions”"))
                    types = [name for item in texts(verdict.get("types"), "“types”") for name in item.split(",")]
                    if question or types:
                        self.batch.annotations.append(
                            b.AnnotationRecord(
                                where, summary_key, rater_key, [b.Quote(span)], question, types, repeat=seen[span]
                            )
                        )
                    else:
                        lists_clean_sentences = True
                    seen[span] += 1
        if not lists_clean_sentences:
            system = clean_name(self.system, "system")
            self.batch.clean_rests.append(b.CleanRest(self.name, system, rater_key, listed, missing_books, never_read))

    def read_human(self, rater: str) -> None:
        rater_key = RaterKey("human", clean_name(rater, "rater"))
        for book, value in self.content.items():
            with self._at(book) as where:
                summary_key = self._with_summary(where, book, value)
                self.batch.readings.append(b.ReadingRecord(where, summary_key, rater_key))
                for item in need(value.get("singles"), list, "“singles”") + need(
                    value.get("relations", []), list, "“relations”"
                ):
                    self.batch.annotations.append(_annotation(where, summary_key, rater_key, item))

    def read_validations(self, validator: str, annotator: str, judge: str) -> None:
        for book, value in self.content.items():
            with self._at(book) as where:
                summary_key = self._with_summary(where, book, value)
                for item in need(value.get("annotations"), list, "“annotations”"):
                    rater_key = (
                        RaterKey("human", annotator)
                        if need(item, dict, _("A validation")).get("source") == "human"
                        else RaterKey("judge", judge)
                    )
                    verdict = _VERDICTS.get(need(item.get("agreement"), str, "“agreement”").lower().replace("’", "'"))
                    if verdict is None:
                        raise Refused(_("“{value}” is not a known verdict.").format(value=item["agreement"][:40]))
                    reasons = [_REASONS.get(reason[:1], "other") for reason in texts(item.get("reasons"), "“reasons”")]
                    copy = _annotation(where, summary_key, rater_key, item.get("anno"))._replace(status="unmatched")
                    comment = "\n".join(texts(item.get("explanation"), "“explanation”"))
                    name = clean_name(validator, "validator")
                    self.batch.validations.append(b.ValidationRecord(where, copy, name, verdict, reasons, comment))

    def _at(self, book: str) -> Any:
        return self.batch.at(self._place.format(file=self.name, book=book[:80]))

    @cached_property
    def _place(self) -> str:
        """Translated once, and not for each of thousands of books."""
        return _("{file}, book “{book}”")

    def _summary_key(self, book: str) -> b.SummaryKey:
        return b.SummaryKey.named(book, self.system)

    def _with_summary(self, where: str, book: str, value: Any) -> b.SummaryKey:
        text = need(need(value, dict, _("The entry")).get("summary"), str, "“summary”")
        self.batch.summaries.append(b.SummaryRecord(where, self._summary_key(book), text))
        return self._summary_key(book)


def _annotation(where: str, summary_key: b.SummaryKey, rater_key: RaterKey, item: Any) -> b.AnnotationRecord:
    is_pair = "span_a" in need(item, dict, _("An annotation"))
    prefix = "shared_" if is_pair else ""
    quotes = [b.Quote(need(item.get(key), str, f"“{key}”")) for key in (("span_a", "span_b") if is_pair else ("span",))]
    question = " ".join(texts(item.get(f"{prefix}questions"), "“questions”"))
    return b.AnnotationRecord(
        where, summary_key, rater_key, quotes, question, texts(item.get(f"{prefix}labels"), "“labels”")
    )


def _merge_tree(value: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The release does not say which summaries each merge took, except where one merge took them all."""
    below: list[str] = []
    last = None
    for level, (_key, row) in enumerate(need(value.get("summaries_dict"), dict, "“summaries_dict”").items()):
        steps = texts(row, _("A step"))
        names = [f"merge {level}.{n}" if level else f"chunk {n}" for n in range(1, len(steps) + 1)]
        for name, last in zip(names, steps, strict=True):
            yield {"name": name, "level": min(level, 99), "sources": below if len(steps) == 1 else [], "text": last}
        below = names
    if (final := need(value.get("final_summary"), str, "“final_summary”")) != last:
        yield {"name": "final", "level": 100, "sources": below, "text": final}


def _timeline(value: Any) -> Iterator[dict[str, Any]]:
    before: list[str] = []
    for number, text in enumerate(texts(value, _("A step")), start=1):
        name = f"update {number}" if before else "start"
        yield {"name": name, "level": 0, "sources": before, "text": text}
        before = [name]
