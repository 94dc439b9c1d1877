"""Telling what a file is, and handing it to its reader."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import PurePath, PurePosixPath
from typing import Any

from django.utils.translation import gettext as _

from plothole.exchange.imports import batch as b
from plothole.exchange.imports import label_studio, mqm, other_names, release, sheets, tables, wide_tables
from plothole.exchange.imports.authors import AuthorsFile
from plothole.exchange.imports.bundle.reading import folder_of_study, members_to_read, read_bundle
from plothole.exchange.imports.summary_cells import summary_in
from plothole.exchange.imports.text_files import TextFiles, read_as_sources
from summarization.errors import Refused
from summarization.text.archives import Archive
from summarization.text.cleaning import storable
from summarization.text.decoding import check_size, decode, detect_encoding, parse_json

TEXT_SUFFIXES = (".txt", ".md")
_COLUMNAR_SUFFIXES = (".parquet", ".pq", ".feather", ".arrow", ".ipc")


def read_files(files: Iterable[tuple[str, bytes]], options: b.ImportOptions) -> b.Batch:
    files = list(files)
    if {"study.json", "data-dictionary.md"} <= {PurePath(name).name for name, _data in files}:
        raise Refused(_("These files are an unpacked zip of a study. Import the zip itself."))
    batch = b.Batch(options=options)
    text_files: TextFiles = []
    for name, data in files:
        with batch.at(storable(name)):
            _read_file(batch, storable(name), data, text_files)
    read_as_sources(batch, text_files)
    wide_tables.refuse_unknown_columns(batch)
    return batch


def _read_file(batch: b.Batch, name: str, data: bytes, text_files: TextFiles) -> None:
    """A text file without a system is put aside in `text_files`, as the other files show what it is."""
    check_size(len(data))
    path = PurePath(name)
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return _read_zip(batch, Archive(data, members_to_read), text_files)
    text = _text_of(batch, name, data)
    options = batch.options
    # A file of one system's summaries is named for it, if nothing else says.
    named = replace(options, system=options.system or path.stem, system_is_guessed=not options.system)
    if _is_one_json_value(suffix, text):
        return _read_json(batch, name, parse_json(text), named)
    records = _table_records(batch, name, data, text, _is_header)
    if records is None and mqm.lacks_its_header(text):
        records = sheets.headless_records(text, mqm.USUAL_HEADER, partial(_remark, batch, name))
    is_one_summary = suffix in TEXT_SUFFIXES and options.system and not options.system_columns
    if records is None and not is_one_summary:
        records = _table_records(batch, name, data, text, wide_tables.is_header)
        records = records or _table_records(batch, name, data, text, other_names.is_header)
    if records is not None:
        return _read_table(batch, name, records, named)
    if suffix not in TEXT_SUFFIXES:
        raise _unknown_table(_likely_header(suffix, data, text))
    if not options.system:
        return text_files.append((name, data))
    key = b.SummaryKey.named(path.stem, options.system)
    return batch.summaries.append(b.SummaryRecord(name, key, summary_in(text, batch.notes)))


def _likely_header(suffix: str, data: bytes, text: str) -> list[str]:
    if suffix != ".xlsx":
        return sheets.likely_header(text)
    with suppress(Refused):
        records = sheets.xlsx_records(data, lambda columns: len(columns - {""}) > 1, lambda _sentence: None)
        for _place, row in records or ():
            if isinstance(row, sheets.Row):
                return row.header()
    return []


def _unknown_table(header: list[str]) -> Refused:
    needed = _(
        "A table of summaries needs the columns book and summary (or text), or book and a column for each system. "
        "A table of annotations needs book, quote and question."
    )
    if not header:
        return Refused(_("No header was found.") + " " + needed)
    found = _("The table has the columns {columns}, and Plothole cannot tell which ones to read.")
    columns = b.first_few([f"“{title[:40]}”" for title in header], 20)
    return Refused(" ".join([found.format(columns=columns), needed, _("Rename the columns to match.")]))


def _read_table(batch: b.Batch, name: str, records: sheets.Records, options: b.ImportOptions) -> None:
    """Its first row tells what kind of table it is."""
    top = []
    first = sheets.Row()
    for place, record in records:
        top.append((place, record))
        if not isinstance(record, Refused):
            first = record
            break
        if len(top) > b.GIVE_UP_AFTER:
            break
    first, records = other_names.with_our_names(batch, name, first, chain(top, records), options)
    if mqm.is_header(first):
        mqm.read(batch, name, records, options)
    elif wide_tables.is_wide(first, options):
        wide_tables.read(batch, name, first, records, options)
    elif first and not _is_header(set(first)):
        raise _unknown_table(first.header())
    else:
        wide_tables.offer_if_it_may_be_wide(batch, name, first)
        tables.read_records(batch, name, records, options)


def records_of(batch: b.Batch, name: str, data: bytes, is_header: sheets.IsHeader) -> sheets.Records | None:
    """The rows of a table in any format, or None if the file holds no table with such a header."""
    check_size(len(data))
    suffix = PurePath(name).suffix.lower()
    text = _text_of(batch, name, data)
    if not _is_one_json_value(suffix, text):
        return _table_records(batch, name, data, text, is_header)
    content = parse_json(text)
    if isinstance(content, dict):
        content = sheets.frame_records(content, is_header)
    return _json_items(content) if isinstance(content, list) else None


def _text_of(batch: b.Batch, name: str, data: bytes) -> str:
    suffix = PurePath(name).suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise Refused(_("“{suffix}” files cannot be read. Save it as XLSX or CSV.").format(suffix=suffix))
    if suffix in _COLUMNAR_SUFFIXES:
        problem = _("“{suffix}” files cannot be read. Convert it in Python, and import the result: {code}")
        raise Refused(problem.format(suffix=suffix, code=_conversion(PurePath(name), data)))
    text = ""
    if suffix != ".xlsx":
        encoding = batch.options.encoding or detect_encoding(data)
        text = decode(data, encoding)
        if encoding not in ("ascii", "utf-8", "utf-8-sig"):
            note = _("{name} was read as {encoding}. If letters look wrong, name its encoding.")
            batch.notes.append(note.format(name=name, encoding=encoding))
    if not data or text.isspace():
        raise Refused(_("The file is empty."))
    return text


def _conversion(path: PurePath, data: bytes) -> str:
    """To JSON Lines, which keeps lists and line ends as they are."""
    if path.suffix.lower() in (".parquet", ".pq"):
        frame = f"pandas.read_parquet({path.name!r})"
    elif data.startswith(b"\xff\xff\xff\xff"):  # a stream, as Hugging Face's datasets are saved
        frame = f"pyarrow.ipc.open_stream({path.name!r}).read_pandas()"
    else:
        frame = f"pandas.read_feather({path.name!r})"
    return f"{frame}.to_json({path.stem + '.jsonl'!r}, orient='records', lines=True)"


def _remark(batch: b.Batch, name: str, sentence: str) -> None:
    batch.notes.append(f"{name}: {sentence}")


def _is_one_json_value(suffix: str, text: str) -> bool:
    return suffix == ".json" and not _is_json_lines(text)


def _table_records(
    batch: b.Batch, name: str, data: bytes, text: str, is_header: sheets.IsHeader
) -> sheets.Records | None:
    suffix = PurePath(name).suffix.lower()
    remark = partial(_remark, batch, name)
    if suffix == ".xlsx":
        return sheets.xlsx_records(data, is_header, remark)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return sheets.json_lines(text)
    return sheets.csv_records(text, is_header, remark)  # Excel saves a table as .txt too


def _json_items(content: list[Any]) -> sheets.Records:
    sheets.check_rows(len(content))
    place = _("item {number}")
    return sheets.json_records((place.format(number=number), item) for number, item in enumerate(content, start=1))


def _is_header(columns: set[str]) -> bool:
    return tables.kind_of(columns) is not None or mqm.is_header(columns)


def _is_json_lines(text: str) -> bool:
    first, _line_end, rest = text.lstrip().partition("\n")
    return first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{")


def _read_json(batch: b.Batch, name: str, content: Any, named: b.ImportOptions) -> None:
    if isinstance(content, dict):
        content = sheets.frame_records(content, _is_header) or content
    if isinstance(content, dict) and not isinstance(content.get("book"), str):  # else it is a book's key
        content = sheets.frame_records(content, wide_tables.is_header) or content
    if label_studio.looks_like_export(content):
        label_studio.read_export(batch, name, content, batch.options)
    elif label_studio.looks_like_json_min(content) and not _is_header(set(map(sheets.column_name, content[0]))):
        raise Refused(_("This JSON-MIN file leaves out data that is needed. In Label Studio, export as JSON."))
    elif isinstance(content, list):
        _read_table(batch, name, _json_items(content), named)
    elif isinstance(content, dict):
        _read_authors_file(AuthorsFile(batch, name, content, named.system), batch.options)
    else:
        raise Refused(_('The file must contain an object like {"book": "summary"}, or a list of records.'))


def _read_authors_file(file: AuthorsFile, options: b.ImportOptions) -> None:
    shape = file.shape()
    if shape == "summaries" or (shape == "steps" and file.lists_sentences()):
        return file.read_summaries()
    if shape == "steps":
        note = _("{file} was read as the steps that made each summary. The last text of each book is its summary.")
        file.batch.notes.append(note.format(file=file.name))
        return file.read_steps(are_final=True)
    file = replace(file, system=options.system or release.system_name(PurePath(file.name).stem))
    if shape == "judge":
        return file.read_judge(options.rater or "imported-judge", options.missing_books)
    if shape == "human":
        return file.read_human(options.rater or "imported-annotators")
    return file.read_validations(options.rater or "imported-validators", "imported-annotators", "imported-judge")


def _read_zip(batch: b.Batch, archive: Archive, text_files: TextFiles) -> None:
    names = [name for name in archive.names if not PurePosixPath(name).name.startswith(".")]
    if (folder := folder_of_study(names)) is not None:
        read_bundle(batch, archive, folder)
    elif not batch.options.system and release.is_release(names):
        release.read_release(batch, {str(PurePosixPath(name)): partial(archive.read, name) for name in names})
    else:
        for name in names:
            with batch.at(storable(name)):
                if name.lower().endswith(".zip"):
                    raise Refused(_("A zip inside a zip is not opened."))
                _read_file(batch, storable(name), archive.read(name), text_files)
