from enum import StrEnum, auto


class Caution(StrEnum):
    """What weakens a claim about systems. The values stand in exports."""

    JUDGE_ONLY = auto()
    OTHER_BOOKS = auto()
    NOT_RANDOM = auto()
    SAYS_LESS = auto()
    FEW_BOOKS = auto()
    READERS_CONFOUNDED = auto()
    TUNED_TO_JUDGE = auto()
    NO_FIT = auto()
    OUT_OF_DATE = auto()
