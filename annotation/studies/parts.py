"""A study's books split into dev and test, and any other choice of some of them."""

import csv
import hashlib
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import Study
from annotation.models.events import log
from summarization.common.access import Person
from summarization.errors import Refused

BOOK_FIELDS = ("part", "books", "limit")
PARTS = ("dev", "test")
DEFAULT_DEV_SHARE = 0.5
MAX_KEYS_TEXT = 100_000
SPLIT = gettext_noop("split the books")  # in the log


@dataclass(frozen=True)
class BookChoice:
    """Each condition that is given narrows it. With none, it is all books."""

    part: str = ""
    keys: Sequence[str] = ()
    limit: int | None = None

    @classmethod
    def parse(cls, given: Mapping[str, str]) -> "BookChoice":
        """From an address or a form. Keys have commas between them, and quotation marks if they hold one."""
        part, limit = given.get("part", ""), given.get("limit", "").strip()
        if part not in ("", *PARTS):
            raise Refused(_("The part must be dev or test."))
        if limit and not (limit.isdecimal() and len(limit) < 10):
            raise Refused(_("The number of books must be a whole number."))
        if len(given.get("books", "")) > MAX_KEYS_TEXT:
            raise Refused(_("The books’ keys may have {most:,} characters in total.").format(most=MAX_KEYS_TEXT))
        line = " ".join(given.get("books", "").split())
        keys = [key.strip() for key in next(csv.reader([line], skipinitialspace=True)) if key.strip()]
        return cls(part, keys, int(limit) if limit else None)

    @property
    def typed_keys(self) -> str:
        """As `parse` reads them."""
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(self.keys)
        return line.getvalue()

    def __bool__(self) -> bool:
        return bool(self.part or self.keys or self.limit is not None)

    def among(self, study: Study, keys: Iterable[str], without: Iterable[str] = ()) -> list[str]:
        """A higher limit keeps the books of a lower one."""
        chosen = set(keys)
        if missing := [key for key in self.keys if key not in chosen]:
            problem = _(
                "There is no summary of a book “{key}” here. Use the keys that are listed under Library → Books."
            )
            raise Refused(problem.format(key=missing[0]))
        if self.keys:
            chosen = set(self.keys)
        chosen -= set(without)
        if self.part:
            if study.split is None:
                raise Refused(_("The study’s books are not split into dev and test. Split them on its Judge page."))
            chosen = {key for key in chosen if part_of(study, key) == self.part}
            if self.keys and not any(part_of(study, key) == self.part for key in self.keys):
                raise Refused(_("None of the books that you named is in that part. Name others, or none."))
        if self.limit is not None and self.limit < 1:
            raise Refused(_("The limit must be at least 1 book."))
        return sorted(chosen, key=lambda key: place_in_draw(study.seed, "limit", key))[: self.limit]

    def of(self, study: Study) -> list[str] | None:
        """The keys, or None for all books."""
        return self.among(study, book_keys(study)) if self else None


def book_keys(study: Study) -> set[str]:
    return set(study.summaries.values_list("book__key", flat=True))


def split_books(study: Study, seed: int, dev_share: float, actor: Person | None) -> None:
    """The share is exact for today's books. A later one falls to a side by its own draw, and moves no other."""
    draws = sorted(place_in_draw(seed, "split", key) for key in book_keys(study))
    if len(draws) < 2:
        raise Refused(_("A split needs at least two books."))
    dev_books = min(max(1, round(dev_share * len(draws))), len(draws) - 1)
    study.split = {"seed": seed, "dev_share": dev_share, "dev_below": draws[dev_books]}
    study.save(update_fields=["split"])
    detail = _("{dev} in dev and {test} in test, by seed {seed}")
    test_books = len(draws) - dev_books
    log(study, actor, SPLIT, detail.format(dev=dev_books, test=test_books, seed=seed))


def part_of(study: Study, key: str) -> str:
    """Empty in a study that is not split."""
    if study.split is None:
        return ""
    return "dev" if place_in_draw(study.split["seed"], "split", key) < study.split["dev_below"] else "test"


def books_by_part(study: Study) -> dict[str, list[str]]:
    """Empty in a study that is not split."""
    if study.split is None:
        return {}
    keys = sorted(book_keys(study))
    return {part: [key for key in keys if part_of(study, key) == part] for part in PARTS}


def place_in_draw(seed: int, purpose: str, key: str) -> float:
    """From 0 to 1, at random. It depends on nothing else, so no other book moves it."""
    digest = hashlib.blake2b(f"{seed} {purpose} {key}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48
