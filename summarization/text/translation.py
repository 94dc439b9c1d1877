"""gettext for the code that knows nothing of Django. Until the site plugs its own in, everything is English."""

from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from typing import Protocol


class Translator(Protocol):
    def gettext(self, message: str, /) -> str: ...

    def ngettext(self, singular: str, plural: str, count: int, /) -> str: ...


_translator: Translator = NullTranslations()


def translate_with(translator: Translator) -> None:
    global _translator
    _translator = translator


def gettext(message: str) -> str:
    return _translator.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _translator.ngettext(singular, plural, count)


def gettext_noop(message: str) -> str:
    """Marks a constant for the catalogue. It is translated where it is shown."""
    return message


def in_every_language(message: str) -> set[str]:
    """The message as each of the interface's languages has it."""
    return {message, *(catalogue.gettext(message) for catalogue in _catalogues())}


@cache
def _catalogues() -> list[GNUTranslations]:
    """Read directly, so that the Python functions have them too."""
    catalogues = []
    for language in (files("plothole") / "locale").iterdir():
        compiled = language / "LC_MESSAGES" / "django.mo"
        if compiled.is_file():
            with compiled.open("rb") as file:
                catalogues.append(GNUTranslations(file))
    return catalogues
