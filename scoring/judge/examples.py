"""Worked examples for a judge's prompt, from a study's own validated annotations."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from annotation.models import Annotation, Rater, Study, Validation
from annotation.studies.parts import BookChoice, part_of
from scoring.analysis.loading import in_books
from scoring.analysis.readings import group_by
from scoring.judge.templates import Example
from summarization.errors import Refused
from summarization.models import Book, Summary
from summarization.text.sentences import sentences_marked, sentences_under

EXAMPLE_SUMMARIES = 2
EXAMPLE_SENTENCES = 6  # confusing ones for each summary, and as many clean ones


def validated_examples(study: Study) -> dict[int, Example]:
    """By book: the summaries with the most annotations by people that every validator agreed with.

    Once the books are split, only those in dev.
    """
    books = BookChoice(part="dev" if study.split else "").of(study)
    verdicts = Validation.objects.in_results().filter(task__study=study)
    agreed = study.annotations.filter(
        pk__in=verdicts.values("annotation"),
        task__rater__source=Rater.Source.HUMAN,
        standing=Annotation.Standing.CURRENT,
        anchoring=Annotation.Anchoring.EXACT,
        **in_books(books, "task__summary__"),
    ).exclude(pk__in=verdicts.exclude(verdict=Validation.Verdict.AGREE).values("annotation"))
    in_order = agreed.select_related("task").prefetch_related("types").order_by("start", "pk")
    by_summary = group_by(in_order, lambda annotation: annotation.task.summary_id)
    if not by_summary and study.split:
        raise Refused(
            _(
                "There are no examples to use. An example must be an annotator’s annotation of a dev book that "
                "validators agreed with."
            )
        )
    if not by_summary:
        raise Refused(
            _("There are no examples to use. An example must be an annotator’s annotation that validators agreed with.")
        )
    examples: dict[int, Example] = {}
    for pk in sorted(by_summary, key=lambda pk: (-len(by_summary[pk]), pk)):
        summary = Summary.objects.get(pk=pk)
        if summary.book_id not in examples:
            examples[summary.book_id] = _example(study, summary, by_summary[pk])
        if len(examples) == EXAMPLE_SUMMARIES:
            break
    return examples


def keys_in_test(study: Study, books: Iterable[Book]) -> list[str]:
    return [book.key for book in books if part_of(study, book.key) == "test"]


def _example(study: Study, summary: Summary, agreed: list[Annotation]) -> Example:
    confusing: dict[int, tuple[str, list[str]]] = {}
    for annotation in agreed:
        # Of a pair, the later place is where a reader stumbles.
        for index in sentences_marked(summary.sentences, *max(annotation.spans))[:1]:
            confusing.setdefault(index, (annotation.question, [t.name for t in annotation.types.all()]))
    everyone = study.annotations.filter(task__summary=summary, task__rater__source=Rater.Source.HUMAN)
    marked = sentences_under(summary.sentences, [span for annotation in everyone for span in annotation.spans])
    clean = [index for index in range(len(summary.sentences)) if index not in marked]
    shown = sorted([*list(confusing)[:EXAMPLE_SENTENCES], *clean[:EXAMPLE_SENTENCES]])
    return Example(
        summary.text, [(summary.text[slice(*summary.sentences[i])], *confusing.get(i, ("", []))) for i in shown]
    )
