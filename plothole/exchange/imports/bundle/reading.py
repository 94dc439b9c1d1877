"""Reading the zip that `export all` writes."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import tomli_w
from django.utils.translation import gettext as _

from annotation.models import ErrorType, SampleDraw, Study
from annotation.protocols.base import Protocol, TypeText
from annotation.protocols.files import read_protocol
from annotation.studies.blinding import BLINDING_SETTINGS
from annotation.studies.finding import check_slug
from plothole.exchange.exports import bundle_settings
from plothole.exchange.exports.bundle import OFFSETS
from plothole.exchange.imports import batch as b
from plothole.exchange.imports import sheets, tables
from plothole.exchange.imports.bundle import fields
from plothole.exchange.imports.bundle.history import read_facts, read_versions
from plothole.exchange.imports.bundle.raters import read_judges, read_raters
from plothole.exchange.imports.bundle.systems import read_systems
from plothole.exchange.imports.bundle_records import Bundle, ReferenceRecord
from plothole.exchange.imports.same_cells import is_the_same_table
from summarization.errors import Refused
from summarization.text.archives import Archive
from summarization.text.cleaning import storable
from summarization.text.decoding import decode, parse_json

_TABLES = ("books", "summaries", "readings", "annotations", "validations", "comparisons", "preferences")
# An older zip lacks these.
_LATER_TABLES = ("marks", "tasks", "excluded_preferences", "evidence", "key_events", "coverage")


class _Folder:
    """The part of an archive that holds the study. It may have been packed again inside a folder."""

    def __init__(self, archive: Archive, path: str) -> None:
        self.archive, self.path = archive, path

    def has(self, name: str) -> bool:
        return self.path + name in self.archive.names

    def data(self, name: str) -> bytes:
        return self.archive.read(self.path + name)

    def text(self, name: str) -> str:
        return decode(self.data(name), "utf-8")

    def json(self, name: str) -> dict[str, Any]:
        with b.about(name):
            return b.need(parse_json(self.text(name)), dict, name)

    def rows(self, name: str) -> sheets.Records:
        return sheets.json_lines(self.text(name))


def folder_of_study(names: list[str]) -> str | None:
    """In an archive with these members, if it is a study's zip."""
    settings = next((name for name in names if PurePosixPath(name).name == "study.json"), None)
    return None if settings is None else settings.removesuffix("study.json")


def members_to_read(names: list[str]) -> list[str]:
    """Most of a study's zip is worked out from the rest, and would only count towards the limit on its size."""
    path = folder_of_study(names)
    if path is None:
        return names
    unread = [f"{path}site/", f"{path}figures/", f"{path}csv/sentences.csv"]
    if path + OFFSETS in names:
        unread.append(f"{path}jsonl/sentences.jsonl")
    return [name for name in names if not name.startswith(tuple(unread))]


def read_bundle(batch: b.Batch, archive: Archive, path: str) -> None:
    folder = _Folder(archive, path)
    settings = folder.json("study.json")
    if settings.get("format") != bundle_settings.FORMAT:
        raise Refused(_("The zip was made by a newer version of Plothole. Upgrade Plothole to import it."))
    if batch.bundle:
        raise Refused(_("More than one of the files is the zip of a whole study. Import one zip at a time."))
    guidelines = storable(folder.text("guidelines.md"))
    is_complete = "raters" in settings
    prompts = folder.json("prompts.json") if is_complete else {}
    with b.about(_("study.json is damaged")):
        bundle = _read_settings(batch, settings | {"guidelines": guidelines})
        if is_complete:
            _read_definitions(bundle, settings, prompts)
    batch.bundle = bundle
    if folder.has("protocol.toml"):
        batch.protocol = _protocol(folder.text("protocol.toml"), batch.error_types, guidelines)

    pseudonyms = {rater.name_in_zip: name for name, rater in bundle.raters.items() if rater.name_in_zip != name}
    if pseudonyms:
        batch.notes.append(_("The zip contains people’s real names. The study uses their pseudonyms instead."))
    _read_tables(batch, folder, pseudonyms)
    with b.about("jsonl/books.jsonl"):
        bundle.book_words = _book_words(folder.rows("jsonl/books.jsonl"))
    if is_complete:
        name = bundle_settings.HISTORY
        bundle.facts = read_facts(batch, name, _renamed(folder.rows(name), pseudonyms), bundle.raters)
        name = "jsonl/guidelines.jsonl"
        bundle.versions = read_versions(batch, name, folder.rows(name))


def _read_settings(batch: b.Batch, settings: dict[str, Any]) -> Bundle:
    later = [name for name in bundle_settings.LATER_SETTINGS if name in settings]
    batch.study = fields.model_fields(Study, settings, [*bundle_settings.STUDY_SETTINGS, *later, "guidelines"])
    for name in BLINDING_SETTINGS:  # in the new study, one that was off can still turn itself on
        batch.study[name] = batch.study.get(name) or None
    if split := settings.get("split"):
        batch.study["split"] = _split(b.need(split, dict, "“split”"))
    batch.error_types = [_error_type(details) for details in fields.objects(settings, "error_types")]
    if "sample" in settings:
        batch.sample_draws = [_draw(details) for details in fields.objects(settings, "sample")]
    slug = check_slug(fields.text(settings, "slug")) if "slug" in settings else ""
    return Bundle(slug, batch.study["name"], batch.study["seed"])


def _read_definitions(bundle: Bundle, settings: dict[str, Any], prompts: dict[str, Any]) -> None:
    bundle.is_complete = True
    bundle.systems = read_systems(settings, b.need(prompts.get("systems"), dict, "“systems” (prompts.json)"))
    bundle.raters = read_raters(settings)
    templates = b.need(prompts.get("judges"), dict, "“judges” (prompts.json)")
    bundle.judges = read_judges(settings, templates, bundle.raters)
    pseudonyms = {rater.name_in_zip: name for name, rater in bundle.raters.items()}
    for details in fields.objects(settings, "practice"):
        book, system, rater = (fields.text(details, name) for name in ReferenceRecord._fields)
        if rater not in pseudonyms:
            raise fields.invalid("practice")
        bundle.references.append(ReferenceRecord(book, system, pseudonyms[rater]))


def _read_tables(batch: b.Batch, folder: _Folder, pseudonyms: Mapping[str, str]) -> None:
    newer = [table for table in _LATER_TABLES if folder.has(f"jsonl/{table}.jsonl")]
    for table in [*_TABLES, *newer]:
        name = f"jsonl/{table}.jsonl"
        rows = folder.rows(name)
        if table != "summaries":  # where a column “rater” is a label
            rows = _renamed(rows, pseudonyms)
        tables.read_records(batch, name, rows, b.ImportOptions(), is_our_own=True)
        twin = f"csv/{table}.csv"
        if folder.has(twin) and not is_the_same_table(folder.data(twin), folder.rows(name)):
            note = _(
                "{csv} differs from {jsonl}, and only the second file is read. "
                "To import your edits to the CSV file, import that file by itself."
            )
            batch.notes.append(note.format(csv=twin, jsonl=name))
    for name in (OFFSETS, "jsonl/sentences.jsonl"):  # earlier releases wrote only the second
        if folder.has(name):
            tables.read_sentences(batch, name, folder.rows(name))
            break


def _book_words(records: sheets.Records) -> dict[str, int]:
    """A damaged row has been refused with its table."""
    rows = [row for _place, row in records if not isinstance(row, Refused)]
    return {str(row.get("book")): fields.whole_number(row["words"], "words") for row in rows if row.get("words")}


def _renamed(records: sheets.Records, pseudonyms: Mapping[str, str]) -> sheets.Records:
    """With real names, the next public zip would give them away, and its own study would not know its raters."""
    for place, row in records:
        if pseudonyms and not isinstance(row, Refused):
            for column in ("rater", "validator"):
                if isinstance(row.get(column), str):
                    row[column] = pseudonyms.get(row[column], row[column])
        yield place, row


def _error_type(details: dict[str, Any]) -> dict[str, str]:
    """One that an import added has no definition."""
    return fields.model_fields(ErrorType, details, ["name", "example"]) | {
        "definition": fields.text(details, "definition")
    }


def _protocol(text: str, error_types: list[dict[str, str]], guidelines: str) -> Protocol:
    """A study's types and guidelines can outgrow what a protocol's file may hold, so they are not checked as one."""
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refused(_("The protocol is not valid TOML: {error}.").format(error=error)) from None
    rest = tomli_w.dumps(content | {"types": [{"name": "any type"}], "guidelines": ""})
    types = tuple(TypeText(**details) for details in error_types)
    return replace(read_protocol(rest.encode()), types=types, guidelines=guidelines)


def _split(details: dict[str, Any]) -> dict[str, Any]:
    shares = {name: fields.number(details.get(name), name, least=0, most=1) for name in ("dev_share", "dev_below")}
    return {"seed": fields.whole_number(details.get("seed"), "seed")} | shares


def _draw(details: dict[str, Any]) -> b.DrawRecord:
    own = fields.model_fields(SampleDraw, details, ["seed", "population"])
    for name in ("systems", "books", "practice_books"):
        own[name] = list(map(storable, b.texts(details.get(name), f"“{name}”")))
    return b.DrawRecord(drawn_at=fields.moment(details, "drawn_at"), **own)
