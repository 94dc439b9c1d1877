"""The summaries that a gate judges, out of what the importers read."""

from collections import defaultdict
from dataclasses import dataclass, field

from plothole.exchange.imports.batch import Batch
from plothole.exchange.imports.loading import refuse_problems
from plothole.exchange.imports.summaries import build_summaries
from scoring.analysis.tuning import TUNED_LABEL, judges_in
from summarization.errors import Refused
from summarization.text.cleaning import normalize

BASELINE = "baseline"  # its name in the results


@dataclass
class Submission:
    systems: dict[str, dict[str, str]]  # each has its summaries, by book
    languages: set[str]
    sources: dict[str, set[str]]  # by book
    tuned_to: dict[str, set[str]]  # by system, the judges from whose questions it was revised
    baseline: str = ""  # which of the systems it is, if any
    dropped: dict[str, list[str]] = field(default_factory=dict)  # by system, the baseline's books that it lacks

    @property
    def candidates(self) -> list[str]:
        return [system for system in self.systems if system != self.baseline]

    def language(self) -> str:
        if len({language.partition("-")[0] for language in self.languages}) > 1:
            named = ", ".join(sorted(self.languages))
            raise Refused(f"The summaries are in several languages ({named}). Score each in a file of its own.")
        return min(self.languages, default="")

    def source_texts(self) -> dict[str, str]:
        books = {book for summaries in self.systems.values() for book in summaries}
        for book in sorted(books):
            texts = self.sources.get(book, set())
            if not texts:
                raise Refused(f"“{book}” has no text to check against. Give it in a column book_text.")
            if len(texts) > 1:
                raise Refused(f"“{book}” has two different sources. Make them the same.")
        return {book: min(self.sources[book]) for book in books}


def submission_of(batch: Batch, name: str) -> Submission:
    if batch.holds_labels:
        raise Refused(f"{name} contains annotations, not just summaries. Give a file with only summaries.")
    built = build_summaries(batch, "")
    refuse_problems(batch)
    if not built:
        raise Refused(f"{name} contains no summaries.")
    systems: dict[str, dict[str, str]] = defaultdict(dict)
    for key, (_where, summary) in built.items():
        systems[key.system][key.book] = summary.text
    languages = {summary.language for _where, summary in built.values() if summary.language}
    sources = {book: set(map(normalize, texts)) for book, texts in batch.sources.items()}
    tuned_to = defaultdict(set)
    for (key, label), value in batch.summary_labels.items():
        if label == TUNED_LABEL:
            tuned_to[key.system].update(judges_in(value))
    return Submission(dict(systems), languages, sources, dict(tuned_to))


def with_baseline(new: Submission, old: Submission) -> Submission:
    """Books that only the baseline has are not judged, as nothing could be compared with them."""
    if len(old.systems) > 1:
        raise Refused(f"The baseline must have only one system, but it has {', '.join(old.systems)}.")
    (summaries,) = old.systems.values()
    books = {book for own in new.systems.values() for book in own}
    shared = {book: text for book, text in summaries.items() if book in books}
    if not shared:
        raise Refused(
            "The baseline has none of these books. "
            f"For example, it has “{min(summaries)}”, while the scored file has “{min(books)}”. "
            "Use the same book names in both."
        )
    name = BASELINE
    while name in new.systems:
        name = f"earlier {name}"
    sources = {book: new.sources.get(book, set()) | old.sources.get(book, set()) for book in books}
    dropped = {system: sorted(summaries.keys() - own.keys()) for system, own in new.systems.items()}
    languages = new.languages | old.languages
    tuned_to = new.tuned_to | {name: set().union(*old.tuned_to.values())}
    return Submission(new.systems | {name: shared}, languages, sources, tuned_to, name, dropped)
