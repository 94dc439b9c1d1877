"""Everything that can be exported, behind one function."""

from typing import IO

from annotation.events import Person, log
from plothole.exchange.exports.authors import SHAPES, write_authors_format
from plothole.exchange.exports.bundle import write_bundle
from plothole.exchange.exports.selection import Selection, write_table
from plothole.exchange.exports.table import TABLES

BUNDLE = "all"
EXPORTS = [*TABLES, BUNDLE, *SHAPES]


def extension_of(name: str, kind: str) -> str:
    return "zip" if name == BUNDLE else "json" if name in SHAPES else kind


def export(out: IO[bytes], name: str, kind: str, selection: Selection, actor: Person) -> None:
    if name == BUNDLE:
        write_bundle(out, selection)
    elif name in SHAPES:
        write_authors_format(out, name, selection)
    else:
        write_table(out, name, kind, selection)
    details = [f"{name}.{extension_of(name, kind)}", *(f"{key} {value}" for key, value in selection.filters.items())]
    log(selection.study, actor, "exported", ", ".join(details + ["with names"] * selection.names))
