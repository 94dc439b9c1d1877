"""What a figure must say of itself once it is a file, away from its page."""

from collections.abc import Iterable

from annotation.models import Study
from scoring.results.figure import Figure


def footnote_of(figure: Figure, study: Study, stale_judges: Iterable[str]) -> str:
    # Others' labels are credited where they are published; the sample's must never pass for people's.
    notes = [study.credit] if study.is_sample else []
    if figure.caveat:
        notes.append(figure.caveat)
    if stale := sorted(name for name in stale_judges if name in figure.as_csv()):
        notes.append(f"Out of date: {', '.join(stale)}.")
    return " ".join(notes)
