"""Studies that an earlier release let share their imports keep what they hold, and are apart from then on."""

import hashlib
import io

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotation.assignment.plans import apply_plan
from annotation.assignment.progress import totals_by_kind
from annotation.assignment.sample import store_draw
from annotation.models import SampleDraw
from annotation.planning.reviewing import ComparisonDesign
from plothole.exchange.exports.table import TABLES
from summarization.models import Book, BookText, System
from tests.builders import SOURCE, TEXT, annotate, assign, exported, import_files, make_study, note, open_crowd

BEFORE = ("scoring", "0007_revisions")


def state_of(study):
    return {table: exported(study, table) for table in [*TABLES, "report"]}, totals_by_kind(study)


@pytest.mark.once
def test_each_gets_its_own_copy_with_all_its_work(transactional_db, model, first, second):
    def judge():
        options = {"provider": "openai", "model": "test-model", "base_url": model.url, "stderr": io.StringIO()}
        call_command("judge", "--system=alpha-system", study="tickets", **options)

    novels, tickets = make_study("novels", ["one", "two", "three"]), make_study("tickets", (), [first, second])
    row = {"book": "one", "system": "alpha-system", "summary": TEXT, "genre": "saga", "book_text": SOURCE}
    import_files(novels, {"rows.json": [row]})
    tickets.systems.set(novels.systems.all())
    for task in assign(tickets, first, "one"):
        annotate(task, note(task, "Zed"))
    apply_plan(tickets, ComparisonDesign("alpha-system", "beta-system"), None)
    store_draw(SampleDraw(study=tickets, seed=1, population=3), list(tickets.systems.all()), ["one", "two"], [])
    open_crowd(tickets)
    judge()
    before = state_of(novels), state_of(tickets)

    MigrationExecutor(connection).migrate([BEFORE])
    for table in (System, Book):
        table.objects.update(study_slug="")
    BookText.objects.update(digest=hashlib.sha256(b"with a key").hexdigest())
    call_command("migrate", verbosity=0)

    assert (state_of(novels), state_of(tickets)) == before
    assert not set(novels.systems.all()) & set(tickets.systems.all())
    model.seen.clear()
    judge()
    assert (model.seen, str(import_files(novels, {"rows.json": [row]}))) == ([], "nothing new")

    changed = row | {"book": "two", "genre": "hardware", "language": "de", "book_text": "It jams."}
    report = import_files(tickets, {"rows.json": [changed, changed | {"book": "four"}]})
    assert (report.added["sources"], state_of(novels)) == (2, before[0])
    assert totals_by_kind(tickets) == before[1][1]
