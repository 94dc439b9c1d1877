"""Workers' ids, as they are typed and as Prolific pays them."""

import re

ID_PATTERN = re.compile(r"[^\W_][\w.@+-]{0,63}")  # nothing that could break a bonus line

_PROLIFIC_ID = re.compile(r"[0-9a-f]{24}")
_MAIL_ENDINGS = ("@email.prolific.com", "@email.prolific.co")


def bare_id(given: str) -> str:
    """Workers often give their Prolific mail address, which is their id with an ending."""
    given = given.strip().lower()
    for ending in _MAIL_ENDINGS:
        given = given.removesuffix(ending)
    return given


def spellings_of(outside_id: str) -> list[str]:
    """The forms in which the id may be stored. Earlier releases kept the ending of a mail address."""
    return [outside_id, *(outside_id + ending for ending in _MAIL_ENDINGS)]


def is_prolific_id(outside_id: str) -> bool:
    return bool(_PROLIFIC_ID.fullmatch(outside_id))


def id_in_link(given: str) -> str:
    """Empty if it is none, such as a placeholder that was not filled in."""
    bare = bare_id(given)
    return bare if ID_PATTERN.fullmatch(bare) else ""
