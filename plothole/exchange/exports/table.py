from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db.models import QuerySet

from annotation.models import Study
from summarization.models import Summary

Row = tuple[Any, ...]
Chosen = QuerySet[Summary] | None


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    columns: dict[str, str]  # name to meaning, which is also the data dictionary
    rows: Callable[..., Iterable[Row]]  # takes the study
    needs_study: bool = True
    holds_labels: bool = True  # if so, each row also gets the study's credit
    admins_only: bool = False
    pools_people: bool = False  # it has rows for all people together
    takes_analysis: bool = False  # if so, `rows` takes that in place of the study, and keeps to its summaries
    takes_rater: bool = False  # if so, it also takes the filter on raters, which has no column
    is_used: Callable[[Study], bool] = lambda study: True  # if not, the study's Export page does not list it


TABLES: dict[str, Table] = {}

BOOK = {"book": "The book's key."}
SYSTEM = {"system": "The system's name."}
RATER = {
    "source": "`human`, `judge`, or `agreed` for an adjudicated reading.",
    "rater": "An annotator's pseudonym, or a judge's name.",
}
GROUP = RATER | {"rater": "An annotator's pseudonym, a judge's name, or `humans` for all annotators together."}
INTERVAL = {
    "low": ("The lower end of the 95% confidence interval; empty if there is too little data."),
    "high": "The upper end of that interval.",
}
CREDIT = {"credit": "Who should be credited for these data, if the study names anyone."}


def table(name: str, about: str, columns: dict[str, str], **options: Any) -> Callable[[Any], Any]:
    def register(rows: Callable[..., Iterable[Row]]) -> Callable[..., Iterable[Row]]:
        TABLES[name] = Table(name, about, columns, rows, **options)
        return rows

    return register


def iso(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None
