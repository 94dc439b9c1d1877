"""A task's draft: entries that are saved as they are typed, in any order and from any number of tabs.

Each entry is `{"value": ..., "clock": {tab: count}}`. The clock counts the edits that each tab has made to the
entry, so comparing two clocks shows whether a change is news, a repeat, or was made without knowing of another.
"""

import re
from typing import Any

from django.utils.translation import gettext as _

from annotation.desk.values import expect
from summarization.errors import Refused

Clock = dict[str, int]
MAX_ENTRIES = 2000
MAX_TABS = 1000
_NAME = re.compile(r"[\w:-]{1,40}", re.ASCII)


def clean_name(value: Any) -> str:
    if not _NAME.fullmatch(expect(value, str)):
        raise Refused(_("The page sent a name that the server cannot read. Reload it; your text is kept."))
    return value


def clean_counts(value: Any) -> Clock:
    counts = {clean_name(tab): expect(count, int) for tab, count in expect(value, dict).items()}
    if len(counts) > MAX_TABS or not all(0 <= count <= 1_000_000 for count in counts.values()):
        raise Refused(_("The page sent counts that are out of range. Reload it; your text is kept."))
    return counts


def includes(clock: Clock, other: Clock) -> bool:
    return all(clock.get(tab, 0) >= count for tab, count in other.items())


def clock_of(draft: dict[str, Any], key: str) -> Clock:
    return draft[key]["clock"] if key in draft else {}


def put(draft: dict[str, Any], key: str, value: Any, clock: Clock) -> None:
    if key not in draft and len(draft) >= MAX_ENTRIES:
        raise Refused(
            _("A task can have at most {most:,} annotations, including deleted ones.").format(most=MAX_ENTRIES)
        )
    draft[key] = {"value": value, "clock": clock}


def values_of(draft: dict[str, Any]) -> dict[str, Any]:
    return {key: entry["value"] for key, entry in draft.items() if entry["value"] is not None}
