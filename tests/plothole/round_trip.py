"""Moving a study to an empty installation by its zip."""

import io
import json
import zipfile

from django.core.management import call_command
from django.db import transaction

from annotation.crowd.forms import EntryForm
from annotation.models import Study, Worker
from annotation.studies.parts import BookChoice
from plothole.exchange.exports import export
from plothole.exchange.exports.bundle_settings import settings_files
from plothole.exchange.exports.selection import Selection
from plothole.exchange.exports.table import TABLES
from scoring.report.history import facts_of
from summarization.models import Book, Summary, System
from tests import builders

# The ledger and the crowd stay behind, and the draws lose the books that were left out. The facts tell of all three.
STAYS_BEHIND = {"calls", "consents", "sample"}
COMPARED = [name for name, table in TABLES.items() if not table.admins_only and name not in STAYS_BEHIND]
NEEDS_THE_BOOKS_TEXT = {("books", "words"), ("summaries", "novel_trigrams")}


def export_of(study, name, kind="md", **selection):
    out = io.BytesIO()
    export(out, name, kind, Selection(study, **selection), None)
    return out.getvalue()


def files_in(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def import_zip(bundle, folder, *arguments):
    """Returns all that the command says."""
    (folder / "study.zip").write_bytes(bundle)
    said = io.StringIO()
    call_command("import_annotations", folder / "study.zip", *arguments, stdout=said, stderr=said)
    return said.getvalue()


def slugs():
    return sorted(Study.objects.values_list("slug", flat=True))


def work_as(crowd, outside_id):
    answers = dict.fromkeys(EntryForm(crowd).questions, "English")
    builders.enter(crowd, outside_id, **answers).client.post("/work/")
    rater = Worker.objects.get(outside_id=outside_id).rater
    for task in rater.tasks.unfinished():
        builders.annotate(task)
    rater.tasks.update(active_seconds=20_000)
    return rater


def _files_of(study):
    """Those of its public zip that are compared, in half the time that the zip takes."""
    files = settings_files(Selection(study).new_analysis(), False)
    files["protocol.toml"] = export_of(study, "protocol")
    for kind in ("md", "tex"):
        files[f"report.{kind}"] = export_of(study, "report", kind)
    for name in COMPARED:
        files[f"jsonl/{name}.jsonl"] = export_of(study, name, "jsonl", is_public=True)
    return files


def state_of(study, files):
    state = {"slug": study.slug, "facts": facts_of(study)}
    for name in ("report.md", "report.tex", "prompts.json", "protocol.toml", "history.jsonl"):
        state[name] = files[name].decode().splitlines()
    state["study.json"] = json.loads(files["study.json"])
    for draw in state["study.json"]["sample"]:
        draw["books"] = [key for key in draw["books"] if study.summaries.filter(book__key=key).exists()]
    if study.split:
        state["report on test"] = export_of(study, "report", books=BookChoice("test")).decode().splitlines()
    for name in COMPARED:
        rows = map(json.loads, files[f"jsonl/{name}.jsonl"].splitlines())
        state[name] = [_without_book_text(name, row) for row in rows]
    return state


def _without_book_text(table, row):
    return {column: value for column, value in row.items() if (table, column) not in NEEDS_THE_BOOKS_TEXT}


def assert_same_after_moving(make_study, folder, *, names=False, repeats=True):
    """The study is made, exported and rolled back. Returns its copy, and the zip.

    With `repeats`, the zip also goes into its own study, and twice into the copy.
    """
    with transaction.atomic():
        study = make_study()
        bundle = export_of(study, "all", names=names)
        before = state_of(study, _files_of(study) if names else files_in(bundle))
        if repeats:
            _assert_adds_nothing(bundle, folder)
            assert facts_of(study) == before["facts"]
        transaction.set_rollback(True)
    assert not Study.objects.exists()
    _use_up_some_ids()

    import_zip(bundle, folder)
    if repeats:
        _assert_adds_nothing(bundle, folder)
    copy = Study.objects.get()
    after = state_of(copy, _files_of(copy))
    for name in before:
        assert after[name] == before[name], name
    return copy, bundle


def _assert_adds_nothing(bundle, folder):
    *notes, result = import_zip(bundle, folder).splitlines()
    assert result.startswith("Imported nothing new")
    assert [note for note in notes if "pseudonyms" not in note and "Coverage checks" not in note] == []


def _use_up_some_ids():
    """SQLite would give the copy's summaries the ids that the originals had."""
    book, system = Book.objects.create(key="gone"), System.objects.create(name="gone")
    Summary.objects.create(book=book, system=system, text="Gone.", sentences=[], words=1).delete()
    book.delete()
    system.delete()
