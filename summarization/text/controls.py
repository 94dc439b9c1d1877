"""Naming a setting in a message as its reader knows it: a control in the browser, an option, or an argument."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto


class Interface(Enum):
    BROWSER = auto()
    COMMAND = auto()
    PYTHON = auto()


_interface = ContextVar("interface", default=Interface.BROWSER)


@contextmanager
def used_from(interface: Interface) -> Iterator[None]:
    """A command that calls one of the Python functions is still a command."""
    is_set = _interface.get() != Interface.BROWSER
    token = _interface.set(_interface.get() if is_set else interface)
    try:
        yield
    finally:
        _interface.reset(token)


def control(in_browser: str, option: str) -> str:
    """`option` is a command's, such as `--batch-api`. Python's argument is named after it."""
    interface = _interface.get()
    if interface == Interface.BROWSER:
        return in_browser
    if interface == Interface.COMMAND:
        return option
    return option.removeprefix("--").replace("-", "_")
