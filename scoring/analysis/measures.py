"""Length and trigram shares of summaries, worked out once."""

from django.db.models import Q, QuerySet

from scoring.analysis.readings import group_by
from scoring.models import TextMeasure
from scoring.stats.estimate import Estimate
from scoring.stats.intervals import mean_of
from scoring.stats.trigrams import Trigram, novel_share, repeated_share, trigrams
from summarization.common.database import in_batches
from summarization.library import get_tokenizer
from summarization.models import BookText, Summary
from summarization.text.tokens import ENCODING


def measure(summaries: QuerySet[Summary]) -> None:
    stale = Q(measure__tokens=None) | Q(measure__had_book=False, book__content__isnull=False)
    if not summaries.filter(stale).exists():
        return
    tokenizer = get_tokenizer()
    exact = tokenizer.name == ENCODING
    if not exact:
        stale &= Q(measure=None) | Q(measure__had_book=False, book__content__isnull=False)
    for batch in in_batches(list(summaries.filter(stale).order_by("book").values_list("pk", flat=True)), 200):
        measures = []
        with_text = set(BookText.objects.filter(book__summaries__in=batch).values_list("pk", flat=True))
        loaded, in_book = None, set[Trigram]()
        for pk, book, text in Summary.objects.filter(pk__in=batch).order_by("book").values_list("pk", "book", "text"):
            if book in with_text and book != loaded:
                loaded, in_book = book, set(trigrams(BookText.objects.get(pk=book).text))
            found = trigrams(text)
            measures.append(
                TextMeasure(
                    summary_id=pk,
                    tokens=tokenizer.count(text) if exact else None,
                    repeated_trigrams=repeated_share(found),
                    novel_trigrams=novel_share(found, in_book) if book in with_text else None,
                    had_book=book in with_text,
                )
            )
        fields = ["tokens", "repeated_trigrams", "novel_trigrams", "had_book"]
        TextMeasure.objects.bulk_create(
            measures, update_conflicts=True, unique_fields=["summary"], update_fields=fields
        )


def means_by_system(summaries: QuerySet[Summary], field: str) -> dict[str, tuple[Estimate, int]]:
    """Over the summaries that have the field, with how many summaries the system has."""
    rows = sorted(summaries.values_list("system__name", "book__key", field))
    means = {}
    for system, own in group_by(rows, lambda row: row[0]).items():
        values = [value for _system, _book, value in own if value is not None]
        if values:
            means[system] = mean_of(values), len(own)
    return means
