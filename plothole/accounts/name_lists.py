"""Reading a pasted list of people."""

import re
from collections import Counter

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from plothole.accounts.models import User
from summarization.errors import Refused

MAX_INVITATIONS = 1000
_ADDRESS = re.compile(r"[^\s<>,;\"]+@[^\s<>,;\"]+")


def parse_people(text: str) -> list[User]:
    """Unsaved users. A line holds a user name, mail addresses, or a name and an address in any usual form."""
    people: dict[str, User] = {}
    problems = []
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), start=1) if line.strip()]
    for number, line in lines:
        addresses = _ADDRESS.findall(line) if len(line) < 2000 else []
        name = " ".join(re.sub(r'[<>,;"]', " ", _ADDRESS.sub("", line[:2000])).split()) if len(addresses) < 2 else ""
        for address in addresses or [""]:
            username = User.normalize_username(address or name.replace(" ", ".")).lower()
            try:
                if "@" in line:
                    validate_email(address)
                if not 0 < len(username) <= 254 or len(name) > 150:
                    raise ValidationError("")
                if not address and (problem := _why_ambiguous(number, line, is_repeated=username in people)):
                    problems.append(problem)
                people.setdefault(username, User(username=username, name=name, email=address))
            except ValidationError:
                problem = _("Line {number}: “{line}” is not a usable name or mail address.")
                problems.append(problem.format(number=number, line=line[:80]))
    if len(people) > MAX_INVITATIONS:
        problem = _("That is {count:,} people; the limit is {limit:,} at once.")
        problems.append(problem.format(count=len(people), limit=MAX_INVITATIONS))
    if problems:
        raise Refused(*problems)
    return list(people.values())


def _why_ambiguous(number: int, line: str, *, is_repeated: bool) -> str:
    if re.search(r"[,;\t]", line.strip(",;")):
        problem = _("Line {number}: “{line}” may be several people. Put one on each line, with no commas.")
    elif is_repeated:
        problem = _("Line {number}: “{line}” is in the list twice. If they are two people, tell them apart.")
    else:
        return ""
    return problem.format(number=number, line=line[:80])


def repeated_addresses(text: str) -> list[str]:
    counts = Counter(address.lower() for address in _ADDRESS.findall(text))
    return [address for address, count in counts.items() if count > 1]
