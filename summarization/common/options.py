from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

T = TypeVar("T")


def options_from(kind: type[T], given: Mapping[str, Any], **others: Any) -> T:
    """A dataclass, from those of a form's or a command's values that bear its fields' names."""
    names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: given[name] for name in names & given.keys()} | others)
