"""Telling what a file is, and handing it to its reader."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import PurePath, PurePosixPath
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from annotation.models import ErrorType, SampleDraw, Study
from annotation.protocols.files import read_protocol
from annotation.studies.blinding import BLINDING_SETTINGS
from plothole.exchange.exports import bundle, bundle_settings
from plothole.exchange.imports import batch as b
from plothole.exchange.imports import label_studio, mqm, release, sheets, tables, wide_tables
from plothole.exchange.imports.authors import AuthorsFile
from plothole.exchange.imports.same_cells import is_the_same_table
from plothole.exchange.imports.summary_cells import summary_in
from summarization.errors import Refused
from summarization.text.archives import Archive
from summarization.text.cleaning import storable
from summarization.text.decoding import check_size, decode, detect_encoding, parse_json

_BUNDLED = ("books", "summaries", "readings", "annotations", "validations", "comparisons", "preferences")
# An older zip lacks these.
_BUNDLED_LATER = ("marks", "tasks", "excluded_preferences", "evidence", "key_events", "coverage")
TEXT_SUFFIXES = (".txt", ".md")
_COLUMNAR_SUFFIXES = (".parquet", ".pq", ".feather", ".arrow", ".ipc")


def read_files(files: Iterable[tuple[str, bytes]], options: b.ImportOptions) -> b.Batch:
    batch = b.Batch(options=options)
    for name, data in files:
        with batch.at(storable(name)):
            _read_file(batch, storable(name), data)
    wide_tables.refuse_unknown_columns(batch)
    return batch


def _read_file(batch: b.Batch, name: str, data: bytes) -> None:
    check_size(len(data))
    path = PurePath(name)
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return _read_zip(batch, Archive(data))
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
    if records is not None:
        return _read_table(batch, name, records, named)
    if suffix not in TEXT_SUFFIXES:
        raise Refused(_(tables.NO_TABLE))
    if not options.system:
        raise Refused(_("A text file is one summary, of the book that it is named for. Give the system's name."))
    key = b.SummaryKey.named(path.stem, options.system)
    return batch.summaries.append(b.SummaryRecord(name, key, summary_in(text, batch.notes)))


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
    records = chain(top, records)
    if mqm.is_header(first):
        mqm.read(batch, name, records, options)
    elif wide_tables.is_wide(first, options):
        wide_tables.read(batch, name, first, records, options)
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
        return _json_lines(text)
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


def _json_lines(text: str) -> sheets.Records:
    if text.count("\n") > sheets.MAX_ROWS:
        raise Refused(_("The file has more than {limit:,} lines, which is the limit.").format(limit=sheets.MAX_ROWS))
    place = _("line {number}")
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), start=1):
        if line.strip():
            where = place.format(number=number)
            try:
                yield from sheets.json_records([(where, parse_json(line.removeprefix("\ufeff")))])
            except Refused as refusal:
                yield where, refusal


def _read_json(batch: b.Batch, name: str, content: Any, named: b.ImportOptions) -> None:
    if isinstance(content, dict):
        content = sheets.frame_records(content, _is_header) or content
    if isinstance(content, dict) and not isinstance(content.get("book"), str):  # else it is a book's key
        content = sheets.frame_records(content, wide_tables.is_header) or content
    if label_studio.looks_like_export(content):
        label_studio.read_export(batch, name, content, batch.options)
    elif label_studio.looks_like_json_min(content) and not _is_header(set(map(sheets.column_name, content[0]))):
        raise Refused(_("This is Label Studio’s JSON-MIN, which leaves too much out. Export it there as JSON."))
    elif isinstance(content, list):
        _read_table(batch, name, _json_items(content), named)
    elif isinstance(content, dict):
        _read_authors_file(AuthorsFile(batch, name, content, named.system), batch.options)
    else:
        raise Refused(_('The file must hold an object like {"book": "summary"}, or a list of records.'))


def _read_authors_file(file: AuthorsFile, options: b.ImportOptions) -> None:
    shape = file.shape()
    if shape == "summaries" or (shape == "steps" and file.lists_sentences()):
        return file.read_summaries()
    if shape == "steps":
        note = _("{file} was read as each summary's steps. A book's last text is its summary.")
        file.batch.notes.append(note.format(file=file.name))
        return file.read_steps(are_final=True)
    file = replace(file, system=options.system or release.system_name(PurePath(file.name).stem))
    if shape == "judge":
        return file.read_judge(options.rater or "imported-judge", options.missing_books)
    if shape == "human":
        return file.read_human(options.rater or "imported-annotators")
    return file.read_validations(options.rater or "imported-validators", "imported-annotators", "imported-judge")


def _read_zip(batch: b.Batch, archive: Archive) -> None:
    names = [name for name in archive.names if not PurePosixPath(name).name.startswith(".")]
    if settings := next((name for name in names if PurePosixPath(name).name == "study.json"), None):
        _read_bundle(batch, archive, settings.removesuffix("study.json"))
    elif not batch.options.system and release.is_release(names):
        release.read_release(batch, {str(PurePosixPath(name)): partial(archive.read, name) for name in names})
    else:
        for name in names:
            with batch.at(storable(name)):
                if name.lower().endswith(".zip"):
                    raise Refused(_("A zip inside a zip is not opened."))
                _read_file(batch, storable(name), archive.read(name))


def _read_bundle(batch: b.Batch, archive: Archive, folder: str) -> None:
    settings = b.need(parse_json(decode(archive.read(f"{folder}study.json"), "utf-8")), dict, "study.json")
    if settings.get("format") != bundle_settings.FORMAT:
        raise Refused(_("The zip was made by a newer Plothole. Upgrade this one."))
    guidelines = decode(archive.read(f"{folder}guidelines.md"), "utf-8")
    later = [name for name in bundle_settings.LATER_SETTINGS if name in settings]
    batch.study = _cleaned(
        Study, settings | {"guidelines": guidelines}, [*bundle_settings.STUDY_SETTINGS, *later, "guidelines"]
    )
    for name in BLINDING_SETTINGS:  # in the new study, one that was off can still turn itself on
        batch.study[name] = batch.study.get(name) or None
    for details in b.need(settings.get("error_types"), list, "“error_types”"):
        batch.error_types.append(
            _cleaned(ErrorType, b.need(details, dict, _("A type")), ["name", "definition", "example"])
        )
    if (name := f"{folder}protocol.toml") in archive.names:
        batch.protocol = read_protocol(archive.read(name))
    if split := settings.get("split"):
        batch.study["split"] = _split(split)
    batch.sample_draws = [_draw(draw) for draw in b.need(settings.get("sample", []), list, "“sample”")]
    newer = [table for table in _BUNDLED_LATER if f"{folder}jsonl/{table}.jsonl" in archive.names]
    for table in [*_BUNDLED, *newer]:
        name = f"jsonl/{table}.jsonl"
        text = decode(archive.read(folder + name), "utf-8")
        tables.read_records(batch, name, _json_lines(text), b.ImportOptions(), is_our_own=True)
        twin = f"csv/{table}.csv"
        if folder + twin in archive.names and not is_the_same_table(archive.read(folder + twin), _json_lines(text)):
            note = _("{csv} differs from {jsonl}, and only that is read. To take the CSV’s edits, import it by itself.")
            batch.notes.append(note.format(csv=twin, jsonl=name))
    for name in (bundle.OFFSETS, "jsonl/sentences.jsonl"):  # earlier releases wrote only the second
        if folder + name in archive.names:
            tables.read_sentences(batch, name, _json_lines(decode(archive.read(folder + name), "utf-8")))
            break


def _split(given: Any) -> dict[str, Any]:
    split = {name: b.need(given, dict, "“split”").get(name) for name in ("seed", "dev_share", "dev_below")}
    if not all(isinstance(value, int | float) for value in split.values()):
        raise Refused(_("study.json is damaged: its split is not whole."))
    return split


def _draw(given: Any) -> b.DrawRecord:
    details = b.need(given, dict, "“sample”")
    fields = _cleaned(SampleDraw, details, ["seed", "population", "drawn_at"])
    for name in ("systems", "books", "practice_books"):
        fields[name] = list(map(storable, b.texts(details.get(name), f"“{name}”")))
    return b.DrawRecord(**fields)


def _cleaned(model: Any, details: dict[str, Any], names: list[str]) -> dict[str, Any]:
    try:
        values = {name: model._meta.get_field(name).clean(details[name], None) for name in names}
    except (KeyError, ValidationError, TypeError, OverflowError) as error:
        problem = _("study.json is damaged: {error}")
        raise Refused(problem.format(error=error)) from None
    return {name: storable(value) if isinstance(value, str) else value for name, value in values.items()}
