"""Files of several books: `{book: text}` as JSON or as a pickle."""

import io
import pickle
import pickletools
from dataclasses import replace
from typing import Any, NoReturn

from summarization.errors import Refused
from summarization.text.books.parsed import ParsedBook
from summarization.text.books.plain import from_plain_text
from summarization.text.decoding import decode, parse_json
from summarization.text.translation import gettext as _


class _PlainDataUnpickler(pickle.Unpickler):
    """A pickle can run code only through a class or function that it names."""

    def find_class(self, module: str, name: str) -> NoReturn:
        message = _("The pickle asks for {module}.{name}; only plain text in a dictionary is loaded.")
        raise Refused(message.format(module=module, name=name))


def read_json(key: str, data: bytes, encoding: str = "") -> list[ParsedBook]:
    loaded = parse_json(decode(data, encoding))
    books = _books(loaded)
    if "text" in loaded and len(loaded) > 1 and loaded.keys() <= {"text", "title", "author", "language"}:
        # One book's record, not books called "title" and "text".
        record: dict[str, Any] = {name: value or "" for name, value in loaded.items()}
        return [replace(from_plain_text(key, record.pop("text")), **record)]
    return books


def read_pickle(_key: str, data: bytes) -> list[ParsedBook]:
    try:
        # The unpickler allocates whatever a length or a memo index claims, so check them against the file first.
        for opcode, argument, _position in pickletools.genops(data):
            if opcode.name.endswith(("PUT", "FRAME")) and int(argument or 0) > len(data):
                raise pickle.UnpicklingError
        loaded = _PlainDataUnpickler(io.BytesIO(data)).load()
    except Refused:
        raise
    except Exception as error:  # the pickle module documents no bound on what bad data raises
        raise Refused(_("The file is broken: it cannot be read as a pickle.")) from error
    return _books(loaded)


def _books(loaded: Any) -> list[ParsedBook]:
    if not isinstance(loaded, dict) or not loaded:
        raise Refused(_("The file must contain one object of books, like {example}.").format(example=_example()))
    texts = {key: "" if text is None else text for key, text in loaded.items()}  # an empty book holds up no other
    for key, text in texts.items():
        if not isinstance(key, str) or not isinstance(text, str):
            message = _("The value of “{key}” is not a text. Books must look like {example}.")
            raise Refused(message.format(key=str(key)[:80], example=_example()))
    return [from_plain_text(key, text) for key, text in texts.items()]


def _example() -> str:
    return "{" + _('"book": "its text"') + "}"
