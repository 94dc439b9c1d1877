"""The label by which a summary names the judges from whose questions it was revised. It travels with exports."""

import hashlib
from collections.abc import Iterable

TUNED_LABEL = "tuned_to_judge"
_SEPARATOR = "; "


def fingerprint_of(model: str, template: str) -> str:
    """In a label, it stands for every judge with this model and prompt, under any name and in any study."""
    return f"#{_digest(model)}-{_digest(template)}"


def has_model(judges: Iterable[str], model: str) -> bool:
    """Whether any of a label's judges used this model, with whatever prompt."""
    return any(judge.startswith(f"#{_digest(model)}-") for judge in judges)


def judges_in(label: str) -> set[str]:
    """Names and fingerprints. The whole label is among them, as a judge's own name may hold the separator."""
    return {label, *label.split(_SEPARATOR)}


def label_of(judges: Iterable[str]) -> str:
    """They may be earlier labels too: a revision of a revision is still tuned to the first judge."""
    names = [name for judge in judges for name in judge.split(_SEPARATOR)]
    return _SEPARATOR.join(dict.fromkeys(names))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
