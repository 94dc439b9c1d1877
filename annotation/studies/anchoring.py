"""Finding a place in the text for a quote that came without offsets."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from annotation.models import Annotation
from summarization.errors import Refused
from summarization.text.sentences import Span

MAX_OCCURRENCES = 200


def occurrences(text: str, quote: str) -> list[Span]:
    places: list[Span] = []
    start = text.find(quote) if quote else -1
    while start >= 0 and len(places) < MAX_OCCURRENCES:
        places.append((start, start + len(quote)))
        start = text.find(quote, start + 1)
    # Someone who marked "Hari" meant the name, not the start of "Harilal".
    return [place for place in places if not any(_is_inside_word(text, edge) for edge in place)] or places


def _is_inside_word(text: str, offset: int) -> bool:
    return 0 < offset < len(text) and text[offset - 1 : offset + 1].isalnum()


def anchor(text: str, quotes: Sequence[str], skip: int = 0) -> tuple[list[Span | None], str]:
    """Each quote at its first occurrence, after `skip` earlier ones."""
    found = [occurrences(text, quote) for quote in quotes]
    spans = [places[min(skip, len(places) - 1)] if places else None for places in found]
    if None in spans:
        return spans, Annotation.Anchoring.UNLOCATED
    return spans, Annotation.Anchoring.AMBIGUOUS if any(len(p) > 1 for p in found) else Annotation.Anchoring.EXACT


def place(annotation: Annotation, starts: Sequence[int]) -> None:
    """Settle which occurrence of each of its quotes an ambiguous annotation means."""
    quotes = [quote for quote in (annotation.quote, annotation.quote_2) if quote]
    text = annotation.task.summary.text
    if len(starts) != len(quotes) or not all(map(text.startswith, quotes, starts)):
        raise Refused(_("Choose one of the places for each quote."))
    annotation.start, annotation.end = starts[0], starts[0] + len(annotation.quote)
    if annotation.quote_2:
        annotation.start_2, annotation.end_2 = starts[1], starts[1] + len(annotation.quote_2)
    annotation.anchoring = Annotation.Anchoring.EXACT
    annotation.save()
