"""What a protocol is made of."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from annotation.protocols.rewordings import in_todays_words
from summarization.text.translation import gettext_noop as _

COHERENCE = _("coherence")

# A comparison's free-text notes, in every protocol. A is the text on the left.
REMARKS = {
    "contradictions": _("Where do the two contradict each other?"),
    "missing_from_a": _("What important thing does A leave out?"),
    "missing_from_b": _("What important thing does B leave out?"),
}
MESSAGES = {"comment", "return-reason"}  # a draft's texts to the admin, which every kind of task may have
_USUAL_WEIGHTS = {"neutral": 0, "minor": 1, "major": 5, "critical": 25}  # as in MQM


def usual_weights(severities: Collection[str]) -> dict[str, float]:
    """For a protocol that gives none. Empty unless every severity has one of MQM's names."""
    if not set(severities) <= _USUAL_WEIGHTS.keys():
        return {}
    weights: dict[str, float] = {name: _USUAL_WEIGHTS[name] for name in severities}
    return weights if any(weights.values()) else {}


class TypeText(NamedTuple):
    name: str
    definition: str
    example: str = ""


@dataclass(frozen=True)
class Words:
    """What the screens say. A protocol gives only those that it needs another word for."""

    score: str = _("Score")
    text: str = _("Text")
    source: str = _("Source")
    instruction: str = _("Select any words that are in error, and say what is wrong.")
    instruction_on_touch: str = _("To annotate, select the words that are in error.")
    question: str = _("Your explanation")
    question_hint: str = _("What is wrong here?")
    question_missing: str = _("Say what is wrong here.")
    nothing_found: str = _("No errors")
    nothing_found_means: str = _("This records that you read the whole text and found no error.")
    conditions: str = _("Something is an error only if all of these hold")
    verdict_question: str = _("Is the span in error, as the annotation says?")
    not_about_span: str = _("The annotation is not about the span")  # this and the next are reasons to disagree
    answered: str = _("The text is right here")
    verdict_guide: str = _(
        "**Agree** if the span is in error as the annotation says. "
        "**Partially agree** if only part of the annotation is right. Otherwise **disagree**."
    )


@dataclass(frozen=True)
class Protocol:
    name: str
    judges: str  # what is being judged; it follows "Annotators check"
    conditions: tuple[str, ...]
    types: tuple[TypeText, ...]  # these and the guidelines are what a study starts with
    guidelines: str = ""
    needs_question: bool = True
    severities: Mapping[str, str] = field(default_factory=dict)  # name to definition
    weights: Mapping[str, float] = field(default_factory=dict)  # of the severities, by which systems are ranked
    shows_source: bool = False
    criteria: Mapping[str, str] = field(default_factory=lambda: {"overall": _("Overall")})  # key to label
    words: Words = Words()

    @property
    def is_coherence(self) -> bool:
        return self.name == COHERENCE

    def stored(self) -> dict[str, Any]:
        """With lists where order matters, as PostgreSQL keeps no order of keys."""
        return asdict(self) | {"severities": list(self.severities.items()), "criteria": list(self.criteria.items())}

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Protocol":
        parts = {
            "conditions": tuple(stored["conditions"]),
            "types": tuple(TypeText(*one) for one in stored["types"]),
            "severities": dict(stored["severities"]),
            "weights": stored.get("weights") or usual_weights(dict(stored["severities"])),
            "criteria": dict(stored["criteria"]),
            "words": Words(**in_todays_words(stored["words"])),
        }
        return cls(**{**stored, **parts})
