"""The label by which a summary names the judges from whose questions it was revised. It travels with exports."""

from collections.abc import Iterable

TUNED_LABEL = "tuned_to_judge"
_SEPARATOR = "; "


def judges_in(label: str) -> set[str]:
    """The whole label is among them, as a judge's own name may hold the separator."""
    return {label, *label.split(_SEPARATOR)}


def label_with(earlier: Iterable[str], judge: str) -> str:
    """A revision of a revision is still tuned to the first judge."""
    names = [name for label in earlier for name in label.split(_SEPARATOR)]
    return _SEPARATOR.join(dict.fromkeys([*names, judge]))
