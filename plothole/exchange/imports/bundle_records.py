"""What a zip says of its study, beside the summaries and labels."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotation.models import Study
from scoring.report.facts import Fact


class JudgeRecord(NamedTuple):
    fields: dict[str, Any]  # of its `Judge`
    types: dict[str, str]  # by the name in its prompt: the type's name today, or nothing if it was deleted
    example_books: list[str]


class GraderRecord(NamedTuple):
    threshold: float | None
    source: str
    calibration: dict[str, Any] | None
    fitted_to: dict[str, Any] | None  # as `scoring.analysis.calibrations.portable_record` gives it


class RaterRecord(NamedTuple):
    fields: dict[str, Any]  # of its `Rater`
    name_in_zip: str  # a real name, if an admin asked for those
    exclusion_reason: str
    grader: GraderRecord | None


class ReferenceRecord(NamedTuple):
    """The answer to a practice task."""

    book: str
    system: str
    rater: str


@dataclass
class Bundle:
    slug: str  # empty in the zips of earlier releases
    name: str
    seed: int
    book_words: dict[str, int] = field(default_factory=dict)  # of the books whose texts its study had
    is_complete: bool = False  # if not, it has none of the following
    raters: dict[str, RaterRecord] = field(default_factory=dict)
    judges: dict[str, JudgeRecord] = field(default_factory=dict)
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)  # the fields of each `System`
    references: list[ReferenceRecord] = field(default_factory=list)
    versions: list[dict[str, Any]] = field(default_factory=list)  # the fields of each `Version`
    facts: list[Fact] = field(default_factory=list)

    def is_of(self, study: Study) -> bool:
        """Many studies are called `main`, and a copy may have another slug. The seed is drawn for each study."""
        return self.seed == study.seed and (self.slug == study.slug or self.name == study.name)
