"""Storing and retiring annotations, whoever made them."""

from collections.abc import Iterable, Sequence

from django.utils.translation import gettext as _

from annotation.models import Annotation, Label, new_id
from summarization.errors import Refused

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
