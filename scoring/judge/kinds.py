"""The kinds of judge, by the mode that names each."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from scoring.judge import batched, graded, sentence
from scoring.judge.marks import DEFAULT_THRESHOLD, JudgeMark, check_threshold
from scoring.judge.mending import ReadReply
from scoring.judge.templates import PromptSettings
from summarization.errors import Refused
from summarization.methods.prompts import slots_of
from summarization.text.translation import gettext as _
from summarization.text.translation import gettext_noop


class Kind(Protocol):
    """What a kind's module holds. `asked` is the text of the sentences that one call is about, by index."""

    LABEL: str
    HAS_PROBABILITIES: bool
    BATCH_SIZES: list[int]  # sentences a call: the first that fits the window
    OWN_SLOTS: list[list[str]]  # the sorted slots by which a user's template is known to be of this kind

    def build_template(self, settings: PromptSettings) -> str: ...

    def reply_schema(self, type_names: Sequence[str]) -> dict[str, Any]: ...

    def show(self, text: str, sentences: Sequence[Sequence[int]]) -> str:
        """The summary as the model gets it."""

    def fill(self, template: str, summary: str, asked: Mapping[int, str]) -> tuple[tuple[str, ...], str]:
        """The prompt as the parts that other calls share, and the rest."""

    def read(self, reply: str, summary: str, asked: Mapping[int, str], type_names: Sequence[str]) -> ReadReply:
        """Raises `Unreadable`, or leaves out the sentences that the reply does not settle."""

    def place(self, answers: Mapping[int, Any], text: str, sentences: Sequence[Sequence[int]]) -> list[JudgeMark]:
        """The answers as marks in the text."""


# The keys are marked because messages and pages name a mode by its key.
KINDS: dict[str, Kind] = {
    gettext_noop("graded"): graded,
    gettext_noop("sentence"): sentence,
    gettext_noop("batched"): batched,
}
DEFAULT_MODE = "graded"
PAPER_MODE = "sentence"


def mode_of(template: str, wanted: str = "") -> str:
    slots = sorted(slots_of(template))
    for mode, kind in KINDS.items():
        if slots in kind.OWN_SLOTS:
            if wanted not in ("", mode):
                message = _("The prompt has the placeholders of the {mode} mode, not of the {wanted} mode.")
                raise Refused(message.format(mode=_(mode), wanted=_(wanted)))
            return mode
    needed = _(
        "The prompt needs one of these sets of placeholders, and no others: {numbered_summary}, with or without "
        "{source} (graded mode); {} twice, for the summary and the sentence (sentence mode); or {summary} and "
        "{sentences} (batched mode)."
    )
    braces = _("Write {opening} and {closing} for literal braces.").format(opening="{{", closing="}}")
    raise Refused(f"{needed} {braces}")


def threshold_for(mode: str, given: float | None) -> float | None:
    if KINDS[mode].HAS_PROBABILITIES:
        return DEFAULT_THRESHOLD if given is None else check_threshold(given)
    if given is not None:
        message = _("The {mode} mode gives no probabilities, so it takes no threshold. Use the graded mode.")
        raise Refused(message.format(mode=_(mode)))
    return None
