"""The source beside a task: who may see it, the parts that they get, and who has seen which book."""

from itertools import islice
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce, Length, Now, Substr
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.models import Study, Task, TaskQuerySet
from annotation.models.studies import is_the_same_book
from summarization.errors import Refused
from summarization.models import Book, BookText
from summarization.text.passages import find_all, index_of

PART_LENGTH = 8000  # characters
MOST_HITS = 50
MOST_RELATED = 5
AROUND = 70
MOST_EVIDENCE = 10  # passages for one note
LONGEST_EVIDENCE = 3000


def shows_source(task: Task) -> bool:
    """Only while there is work to do with it, or to look back on."""
    study = task.study
    if not (study.shows_source and study.protocol.shows_source):
        return False
    if task.is_an_admins:
        return True
    if study.status != Study.Status.OPEN or task.status in (Task.Status.RETURNED, Task.Status.WITHDRAWN):
        return False
    holders = study.members.filter(pk=task.rater_id)
    if not task.is_unfinished:  # a worker who has finished or left has no more use for it
        holders = holders.exclude(worker__outcome__gt="")
    return holders.exists()


def part_of(task: Task, start: int = 0) -> dict[str, Any] | None:
    """None if the book's text is not here. Only that part leaves the database."""
    row = _reading(task).values_list(Substr("text", start + 1, PART_LENGTH), Length("text")).first()
    return {"start": start, "text": row[0], "length": row[1]} if row else None


def opening_of(book: Book) -> dict[str, Any] | None:
    """For researchers, who read it beside the results. None if the book's text is not here."""
    texts = BookText.objects.filter(book=book)
    row = texts.values_list(Substr("text", 1, PART_LENGTH), Length("text")).first()
    return {"text": row[0], "is_whole": row[1] <= PART_LENGTH} if row else None


def search(task: Task, words: str) -> dict[str, Any]:
    text = _text(task)
    found = find_all(words, text)
    hits = [_hit(text, start, end, AROUND) for start, end in islice(found, MOST_HITS)]
    return {"hits": hits, "count": len(hits) + sum(1 for _ in found)}


def related(task: Task, sentence: str) -> dict[str, Any]:
    text = _text(task)
    spans = index_of(text).related(sentence, MOST_RELATED) if text else []
    return {"hits": [_hit(text, start, end, 0) for start, end in spans], "count": len(spans)}


def check_evidence(task: Task, start: int, end: int, quote: str) -> None:
    if not 0 <= start < end <= min(start + LONGEST_EVIDENCE, 2**31 - 2):
        raise Refused(_("A passage of the source has at most {most:,} characters.").format(most=LONGEST_EVIDENCE))
    texts = BookText.objects.filter(book=task.summary.book_id)
    if texts.values_list(Substr("text", start + 1, end - start), flat=True).first() != quote:
        problem = _("The quote “{quote}” does not match the source at {start} to {end}.")
        raise Refused(problem.format(quote=quote[:60], start=start, end=end))


def books_without_text(study: Study) -> QuerySet[Book]:
    return Book.objects.filter(pk__in=study.summaries.values("book"), content=None)


def count_missing_sources(study: Study) -> int:
    """The books whose text annotators need, and cannot be shown."""
    if not study.protocol.shows_source:
        return 0
    return books_without_text(study).count()


def _showings() -> TaskQuerySet:
    """Tasks on which a person was shown the source."""
    return Task.objects.filter(study__in=Study.objects.exclude(own_protocol={}), source_seen_at__isnull=False)


def knew_the_book() -> Q:
    """A task that counts or will, whose holder saw its book elsewhere before they were done."""
    same = _showings().filter(is_the_same_book("summary__book", "summary__book"), rater__user=OuterRef("rater__user"))
    before = same.exclude(study=OuterRef("study")).filter(source_seen_at__lt=Coalesce(OuterRef("submitted_at"), Now()))
    return Q(Exists(before), purpose=Task.Purpose.WORK, status__in=Task.LIVE, exclusion="")


def _reading(task: Task) -> QuerySet[BookText]:
    """Every way to the text goes through here, which notes that it was seen."""
    texts = BookText.objects.filter(book=task.summary.book_id)
    if not shows_source(task):
        return texts.none()
    if task.source_seen_at is None and texts.exists():
        Task.objects.filter(pk=task.pk, source_seen_at=None).update(source_seen_at=timezone.now())
    return texts


def _text(task: Task) -> str:
    return _reading(task).values_list("text", flat=True).first() or ""


def _hit(text: str, start: int, end: int, around: int) -> dict[str, Any]:
    before, after = text[max(0, start - around) : start], text[end : end + around]
    if len(before) == around > 0:
        before = f"…{before}"
    if len(after) == around > 0:
        after = f"{after}…"
    return {"start": start, "end": end, "before": before, "quote": text[start:end], "after": after}
