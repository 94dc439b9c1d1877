"""One zip with all that a paper's supplement needs. It can be imported again."""

import io
import shutil
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from annotation.models import Study
from annotation.protocols.files import write_protocol
from annotation.studies.parts import BookChoice
from annotation.studies.setup import protocol_today
from plothole.exchange.exports.bundle_readme import readme_of
from plothole.exchange.exports.bundle_settings import settings_files
from plothole.exchange.exports.formats import as_csv, as_jsonl, csv_heading, write_jsonl
from plothole.exchange.exports.scratch import measured, scratch_file
from plothole.exchange.exports.selection import Selection, columns_of, open_table
from plothole.exchange.exports.table import TABLES, Row
from scoring.report.analysis import Analysis
from scoring.report.content import back_matter_of, body_of
from scoring.report.scope import Scope
from scoring.report.site import Site
from scoring.report.writing import WRITERS as REPORT_WRITERS
from summarization.common.database import in_batches, snapshot
from summarization.errors import Refused

OFFSETS = "sentence-offsets.jsonl"
COMPRESSION = 3  # a third of the default's time, for an eighth more bytes


class _Spout(io.RawIOBase):
    """Holds what is written until it is drawn off."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self.pieces.append(bytes(data))
        return len(data)

    def draw(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


def stream_bundle(selection: Selection) -> Iterator[bytes]:
    """A file at a time, so that a download starts at once. One that breaks off does not open as a zip."""
    assert selection.study is not None
    if selection.filters or selection.is_narrowed:
        raise Refused(_("The zip always contains the whole study, so it cannot be filtered."))
    return _in_english(_pieces(selection.study, selection.names))


def _in_english(pieces: Generator[bytes, None, None]) -> Iterator[bytes]:
    """Piece by piece, since a language that was held across a `yield` would be the caller's too."""
    with closing(pieces):
        while True:
            with translation.override("en"):
                piece = next(pieces, None)
            if piece is None:
                return
            yield piece


def _pieces(study: Study, names: bool) -> Generator[bytes, None, None]:
    spout = _Spout()
    with zipfile.ZipFile(spout, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION) as archive:
        archive.writestr("data-dictionary.md", data_dictionary())
        yield spout.draw()
        with measured(study.summaries):
            for _added in _add_files(archive, study, names):
                yield spout.draw()
    yield spout.draw()


def _add_files(archive: zipfile.ZipFile, study: Study, names: bool) -> Iterator[None]:
    selection = Selection(study, names=names, is_public=not names)
    analysis = selection.new_analysis()
    with snapshot():
        for name, table in TABLES.items():
            if not table.admins_only:
                _add_table(archive, name, selection, analysis)
                yield
        with archive.open(OFFSETS, "w", force_zip64=True) as member:
            write_jsonl(member, ("book", "system", "sentence", "start", "end"), _sentence_offsets(study))
        yield
        whole_study = Scope(study, BookChoice(), analysis=analysis)
        body = body_of(whole_study)
        blocks = [*body, *back_matter_of(whole_study)]
        for kind, write in REPORT_WRITERS.items():
            archive.writestr(f"report.{kind}", write(blocks))
        archive.writestr("guidelines.md", study.guidelines)
        archive.writestr("protocol.toml", write_protocol(protocol_today(study)))
        for name, content in settings_files(analysis, names).items():
            archive.writestr(name, content)
        yield
        yield from _add_site_and_readme(archive, study, Site(whole_study, body), names)


def _add_table(archive: zipfile.ZipFile, name: str, selection: Selection, analysis: Analysis) -> None:
    """Its rows are worked out once. A zip takes one file at a time, so the second waits in a temporary one."""
    with open_table(name, selection, analysis) as (columns, rows), scratch_file() as waiting:
        with archive.open(f"csv/{name}.csv", "w", force_zip64=True) as member:
            member.write(csv_heading(columns))
            for batch in in_batches(rows):
                member.write(as_csv(batch))
                waiting.write(as_jsonl(columns, batch))
        waiting.seek(0)
        with archive.open(f"jsonl/{name}.jsonl", "w", force_zip64=True) as member:
            shutil.copyfileobj(waiting, member)


def _add_site_and_readme(archive: zipfile.ZipFile, study: Study, site: Site, names: bool) -> Iterator[None]:
    """They come last, as the README tells what the zip holds."""
    for path, content in site.files():
        archive.writestr(path, content)
        yield
    archive.writestr("README.md", readme_of(study, archive.namelist(), site.chart_titles, names=names))


def _sentence_offsets(study: Study) -> Iterator[Row]:
    """Also of the summaries that nobody read, which `sentences` lacks: coverage answers count by them."""
    rows = study.summaries.order_by("pk").values_list("book__key", "system__name", "sentences")
    for book, system, sentences in rows.iterator(200):
        for number, (start, end) in enumerate(sentences, start=1):
            yield book, system, number, start, end


def data_dictionary() -> str:
    lines = [
        "# Data dictionary",
        "",
        "In CSV and XLSX, a list is joined with `; `. In JSON Lines it is a list. A rater is an annotator or a judge. "
        "A reading is one rater's pass over one summary.",
    ]
    for table in TABLES.values():
        lines += ["", f"## {table.name}", "", table.about, "", "| Column | Meaning |", "|---|---|"]
        lines += [f"| `{name}` | {meaning} |" for name, meaning in columns_of(table).items()]
    return "\n".join(lines) + "\n"
