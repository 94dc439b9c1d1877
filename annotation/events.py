from typing import Any

from annotation.models import Event, Study

# A user, or None for the command line. This app knows users only through AUTH_USER_MODEL.
Person = Any


def log(study: Study | None, actor: Person, action: str, detail: str) -> None:
    Event.objects.create(study=study, actor=actor, action=action, detail=detail)
