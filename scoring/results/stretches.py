"""A text cut wherever a mark starts or ends, for pages on which the server draws the marks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from summarization.text.markup import HIDDEN, runs_of

# The classes of a <mark>.
BY_PEOPLE, BY_JUDGE, FAILED = "people", "judge", "failed"
DEEPEST_SHADE = 4


class Highlight(NamedTuple):
    start: int
    end: int
    kind: str
    rater: str = ""


class Stretch(NamedTuple):
    start: int
    text: str
    looks: tuple[str, ...]
    classes: str  # empty if it is not marked


def stretches_of(
    text: str, highlights: Sequence[Highlight], people: int = 0, cuts: Iterable[int] = ()
) -> list[Stretch]:
    """`people` is how many read it. It is also cut at each offset in `cuts`."""
    edges = set(cuts)
    for highlight in highlights:
        edges |= {highlight.start, highlight.end}
    stretches = []
    for first, last, looks in runs_of(text):
        inner = [] if HIDDEN in looks else sorted(edge for edge in edges if first < edge < last)
        for start, end in pairwise([first, *inner, last]):
            covering = {(one.kind, one.rater) for one in highlights if one.start <= start < one.end}
            raters = Counter(kind for kind, _rater in covering)
            stretches.append(Stretch(start, text[start:end], looks, _classes(raters, people)))
    return stretches


def _classes(raters: Counter[str], people: int) -> str:
    """The more of several people marked it, the deeper its shade."""
    classes = sorted(raters)
    if raters[BY_PEOPLE] and people > 1:
        shade = 1 + (DEEPEST_SHADE - 1) * raters[BY_PEOPLE] / people
        classes.append(f"shade-{round(shade)}")
    return " ".join(classes)
