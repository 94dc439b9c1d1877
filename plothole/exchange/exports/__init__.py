"""Everything that can be exported, behind one function."""

from contextlib import suppress
from typing import IO

from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models.events import log
from annotation.protocols.files import write_protocol
from annotation.studies.setup import protocol_today
from plothole.exchange.exports.authors import SHAPES, write_authors_format
from plothole.exchange.exports.bundle import stream_bundle
from plothole.exchange.exports.scratch import scratch_file
from plothole.exchange.exports.selection import Selection, write_table
from plothole.exchange.exports.table import TABLES
from scoring.report.content import report_of
from scoring.report.scope import Scope
from scoring.report.writing import WRITERS as REPORT_WRITERS
from summarization.common.access import Person
from summarization.common.database import snapshot
from summarization.errors import Refused

BUNDLE = "all"
REPORT = "report"
REPORT_KINDS = ("md", "tex")
PROTOCOL = "protocol"
EXPORTS = [*TABLES, BUNDLE, REPORT, PROTOCOL, *SHAPES]


def extension_of(name: str, kind: str) -> str:
    if name == PROTOCOL:
        return "toml"
    if name == REPORT:
        return "tex" if kind == "tex" else "md"
    return "zip" if name == BUNDLE else "json" if name in SHAPES else kind


def export(out: IO[bytes], name: str, kind: str, selection: Selection, actor: Person | None) -> None:
    write_export(out, name, kind, selection)
    log_export(name, kind, selection, actor)


def write_export(out: IO[bytes], name: str, kind: str, selection: Selection) -> None:
    if name == BUNDLE:
        out.writelines(stream_bundle(selection))
    elif name == REPORT:
        out.write(_report(extension_of(name, kind), selection).encode())
    elif name == PROTOCOL:
        assert selection.study is not None
        with translation.override("en"):
            out.write(write_protocol(protocol_today(selection.study)).encode())
    elif kind in REPORT_KINDS:
        raise Refused(_("Only the report can be exported as {kind}.").format(kind=kind))
    elif name in SHAPES:
        write_authors_format(out, name, selection)
    else:
        write_table(out, name, kind, selection)


def log_export(name: str, kind: str, selection: Selection, actor: Person | None) -> None:
    details = [f"{name}.{extension_of(name, kind)}", *(f"{key} {value}" for key, value in selection.filters.items())]
    if selection.is_narrowed:
        details.append(_("some of the books"))
    if selection.names:
        details.append(_("with names"))
    log(selection.study, actor, gettext_noop("exported"), ", ".join(details))


def export_whole(name: str, kind: str, selection: Selection) -> IO[bytes]:
    """A temporary file to read and close. It is written first, so that a failure never leaves a short export."""
    file = scratch_file()
    try:
        write_export(file, name, kind, selection)
        file.seek(0)
    except OSError as error:
        with suppress(OSError):  # closing it tries to write the rest
            file.close()
        problem = _("The export could not be written to a temporary file: {reason}.")
        raise Refused(problem.format(reason=error.strerror or error)) from None
    return file


def is_for_admins(name: str, selection: Selection) -> bool:
    """Real names and people's hours are."""
    return selection.names or (name in TABLES and TABLES[name].admins_only)


def _report(kind: str, selection: Selection) -> str:
    assert selection.study is not None
    if selection.filters:
        raise Refused(_("The report covers all systems and raters. You can filter it only by book."))
    with translation.override("en"), snapshot():
        scope = Scope(selection.study, selection.books, selection.labels)
        return REPORT_WRITERS[kind](report_of(scope))
