"""What a judge of any kind makes of one summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from summarization.errors import Refused
from summarization.text.sentences import Span, sentences_under
from summarization.text.translation import gettext as _

DEFAULT_THRESHOLD = 0.3


class JudgeMark(NamedTuple):
    """A place where a reader might stumble: one span, or two for a pair."""

    spans: list[Span]
    question: str = ""
    types: Sequence[str] = ()
    probability: float | None = None
    flags: bool = True  # if so, it is an annotation
    severity: str = ""
    evidence: Sequence[dict[str, Any]] = ()  # as an annotation's


@dataclass(frozen=True)
class Judgement:
    """A sentence is failed if it is among `failures`, confusing if a mark flags it, and otherwise clean."""

    sentences: Sequence[Sequence[int]]
    marks: list[JudgeMark] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)  # by sentence, the reason
    source_shown: str = ""  # "whole" or "passages", if the judge saw the source
    mends: Counter[str] = field(default_factory=Counter)  # of the replies that it was read from

    def touched(self, mark: JudgeMark) -> set[int]:
        return sentences_under(self.sentences, mark.spans)

    def at(self, threshold: float | None) -> "Judgement":
        """Flagging the marks that reach the threshold. Without one, they stay as they are."""
        if threshold is None:
            return self
        marks = [mark._replace(flags=(mark.probability or 0) >= threshold) for mark in self.marks]
        return replace(self, marks=marks)

    @property
    def annotations(self) -> list[JudgeMark]:
        return [mark for mark in self.marks if mark.flags]

    @property
    def flagged(self) -> set[int]:
        touched = {index for mark in self.annotations for index in self.touched(mark)}
        return touched - self.failures.keys()

    @property
    def probabilities(self) -> list[float | None]:
        """For each sentence, that of its likeliest mark. It is 0 without a mark, and None without a verdict."""
        found = [0.0] * len(self.sentences)
        for mark in self.marks:
            for index in self.touched(mark):
                found[index] = max(found[index], mark.probability or 0)
        return [None if index in self.failures else value for index, value in enumerate(found)]


def check_threshold(threshold: float) -> float:
    if not 0 < threshold <= 1:
        message = _("A threshold is a probability above 0 and up to 1, such as 0.3, not {threshold:g}.")
        raise Refused(message.format(threshold=threshold))
    return threshold
