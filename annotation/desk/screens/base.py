from abc import ABC, abstractmethod
from typing import Any

from annotation.models import Task


class Screen(ABC):
    """What one kind of task shows, what its draft may hold, and the rows that it becomes."""

    # What its script imports, so that the browser can fetch it all in one round.
    scripts: tuple[str, ...] = (
        "task",
        "draft",
        "clocks",
        "dom",
        "help",
        "keys",
        "keystrokes",
        "passage",
        "text",
        "mentions",
        "source",
    )

    def __init__(self, task: Task) -> None:
        self.task = task

    def context(self) -> dict[str, Any]:
        """For its template."""
        return {}

    def page_data(self) -> dict[str, Any]:
        """For its script."""
        return {}

    def stored_values(self) -> dict[str, Any]:
        """The draft that its stored rows would make."""
        return {}

    @abstractmethod
    def clean(self, key: str, value: Any) -> Any:
        """The value as it is kept in the draft. It may be unfinished, but not wrong."""

    @abstractmethod
    def commit(self, values: dict[str, Any]) -> None:
        """Refuse an unfinished draft; store a finished one as rows."""
