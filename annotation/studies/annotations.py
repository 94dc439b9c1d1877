"""Storing and retiring annotations, whoever made them, and placing a quote that came without offsets."""

from collections.abc import Iterable, Sequence

from django.utils.translation import gettext as _

from annotation.models import Annotation, Label, new_id
from summarization.errors import Refused
from summarization.text.sentences import Span

MAX_OCCURRENCES = 200

Labelled = tuple[Annotation, Iterable[int]]  # with the ids of its types


def check_span(text: str, start: int, end: int, quote: str) -> None:
    if not 0 <= start < end <= len(text):
        problem = _("The span {start} to {end} is outside the text, which has {length} characters.")
        raise Refused(problem.format(start=start, end=end, length=len(text)))
    if text[start:end] != quote:
        problem = _("The quote “{quote}” does not match the text at {start} to {end}.")
        raise Refused(problem.format(quote=quote[:60], start=start, end=end))


def store_annotations(annotations: Sequence[Labelled]) -> None:
    Annotation.objects.bulk_create((annotation for annotation, _ in annotations), batch_size=2000)
    Label.objects.bulk_create(
        (Label(annotation_id=a.pk, error_type_id=pk) for a, types in annotations for pk in sorted(set(types))),
        batch_size=5000,
    )


def wording_of(annotation: Annotation) -> tuple[object, ...]:
    """All that a validator sees. If any of it changes, their verdict no longer counts."""
    return annotation.spans, annotation.quote, annotation.quote_2, annotation.question


def retire(annotation: Annotation, *, free_its_id: bool = False) -> None:
    """An annotation that went out for validation is kept with its verdicts, but counts no more."""
    if not annotation.validations.exists():
        annotation.delete()
        return
    annotation.standing = Annotation.Standing.REPLACED
    if free_its_id:
        annotation.public_id = new_id()
    annotation.save(update_fields=["standing", "public_id"])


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
