"""Which books a system's run works on. It does those that were last asked for, and remembers the unfinished rest."""

from collections.abc import Iterable

from django.db.models import QuerySet

from summarization.models import Book, Run, Summary, System


def ask_for(job: str, system: System, books: Iterable[int]) -> dict[str, list[int]]:
    """As the run's arguments."""
    asked = set(books)
    run = Run.objects.filter(job=job, system=system.pk or 0).first()
    if run is None:
        return {"books": sorted(asked), "earlier_books": []}
    is_waiting_its_turn = run.status in (Run.Status.QUEUED, Run.Status.WAITING) and not run.is_cancelling
    if is_waiting_its_turn:  # nobody has stopped those
        asked.update(run.arguments["books"])
    earlier = {*run.arguments["books"], *run.arguments.get("earlier_books", [])}
    done = set(system.summaries.values_list("book", flat=True))
    return {"books": sorted(asked), "earlier_books": sorted(earlier - asked - done)}


def earlier_books(run: Run) -> QuerySet[Book]:
    done = Summary.objects.filter(system=run.system_id or 0).values("book")
    return Book.objects.filter(pk__in=run.arguments.get("earlier_books", [])).exclude(pk__in=done)


def take_up_earlier_books(run: Run) -> None:
    if earlier := run.arguments.get("earlier_books"):
        run.arguments |= {"books": sorted({*run.arguments["books"], *earlier}), "earlier_books": []}
