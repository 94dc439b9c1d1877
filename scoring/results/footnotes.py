"""What a figure must say of itself once it is a file, away from its page."""

from collections.abc import Iterable

from annotation.models import Study
from scoring.results.figure import Figure
from scoring.results.sample import is_sample


def footnote_of(figure: Figure, study: Study, stale_judges: Iterable[str]) -> str:
    # Others' labels are credited where they are published; the sample's must never pass for people's.
    notes = [study.credit] if is_sample(study) else []
    if figure.caveat:
        notes.append(figure.caveat)
    if stale := sorted(name for name in stale_judges if name in figure.as_csv()):
        notes.append(f"Out of date: {', '.join(stale)}.")
    return " ".join(notes)
