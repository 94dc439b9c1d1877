import io

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotation.assignment.plans import apply_plan
from annotation.desk.reopening import reopen_tasks
from annotation.models import Study
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.studies.setup import draft_study
from plothole.exchange.exports import export
from plothole.exchange.exports.selection import Selection
from summarization.errors import Refused
from tests.builders import (
    SOURCE,
    TEXT,
    Desk,
    annotate,
    assign,
    import_files,
    make_source_study,
    make_study,
    note,
    passage,
    rows_of,
    signed_in,
    validate,
)
from tests.plothole.routes import all_routes


def untrue(task, *quotes):
    return note(task, "by night", types=["contradicted"]) | {"evidence": [passage(quote) for quote in quotes]}


def test_evidence_is_checked_shown_to_validators_and_exported(first, second):
    study = make_source_study(people=[first, second])
    task, other = assign(study, first, "one")
    forged = untrue(task) | {"evidence": [passage("noon") | {"quote": "dusk"}]}
    assert "does not match the source" in Desk(task).save("note:x", forged)["problems"]["note:x"]
    annotate(task, untrue(task, "arrives at noon"))
    annotate(other)
    apply_plan(study, ValidationDesign(), None)
    checking = study.tasks.get(kind="validate")
    assert Desk(checking).page_data()["asked"][0]["evidence"] == [passage("arrives at noon")]
    validate(checking)
    (row,) = rows_of(study, "evidence")
    assert SOURCE[row["source_start"] : row["source_end"]] == row["source_quote"] == "arrives at noon"
    export(out := io.BytesIO(), "all", "zip", Selection(study), None)
    for _ in range(2):
        import_files(Study.objects.filter(slug="copy").first() or draft_study("Copy"), {"all.zip": out.getvalue()})
    copy = Study.objects.get(slug="copy")
    assert (copy.protocol, copy.shows_source, rows_of(copy, "evidence")) == (study.protocol, False, [row])
    reopen_tasks(study, study.tasks.filter(pk=task.pk), None)
    annotate(task, untrue(task, "The lamp"))
    assert [row["status"] for row in rows_of(study, "validations")] == ["replaced"]


def test_the_source_is_only_for_ones_own_task_while_it_is_turned_on(first, second, admin):
    study = make_source_study(people=[first, second])
    task, _ = assign(study, first, "one")
    own, address = signed_in(first), f"{task.get_absolute_url()}source/"
    assert Desk(task).page_data()["source"]["text"] == SOURCE
    assert own.get(address, {"q": "ZED  arrives"}).json()["hits"][0]["start"] == SOURCE.index("Zed")
    assert own.get(address, {"like": "The lamps fail."}).json()["count"] == 1
    assert all(own.get(address, {name: "\0(²" + "9" * 30}).status_code == 200 for name in ("q", "like", "start"))
    assert [signed_in(user).get(address).status_code for user in (second, admin)] == [404, 404]
    Study.objects.update(shows_source=False)
    assert (own.get(address).status_code, Desk(task).page_data()["source"]) == (404, None)
    Study.objects.update(shows_source=True)
    Desk(task).post("hand-back", reason="No time")
    assert own.get(address).status_code == 404


@pytest.mark.once
def test_no_byte_sent_to_a_coherence_annotator_holds_book_text(first, second, admin):
    sourced = make_source_study(books=["one", "two"], source=SOURCE + " Xyzzyplugh ends it.")
    study = make_study(people=[first, second], shows_source=True)  # even if the switch were on
    mark = {"annotation": "a1", "book": "two", "system": "alpha-system", "quote": "Zed", "question": "Who?"}
    evidence = {"annotation": "a1", "source_quote": "Xyzzyplugh", "source_start": len(SOURCE) + 1}
    files = {"marks.json": [mark | {"rater": "x"}], "evidence.json": [evidence | {"source_end": len(SOURCE) + 11}]}
    import_files(study, files, missing_books="unread")
    assign(study, first, "one")
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    apply_plan(study, ValidationDesign(validators=2), None)
    tasks, client = study.tasks.filter(rater__user=first), signed_in(first)
    assert {task.kind for task in tasks} >= {"annotate", "validate"}
    sent = [Desk(task).post(action).content for task in tasks for action in ("save", "submit")]
    for name, arguments in all_routes().items():
        for task in tasks:
            values = {"key": task.key, "slug": sourced.slug, "pk": task.summary.book_id}
            path = reverse(name, kwargs={argument: values.get(argument, "x") for argument in arguments})
            for query in ({}, {"q": "ends"}, {"like": "ends it"}, {"start": 0}):
                sent.append(client.get(path, query, follow=True).content)
    sent += [signed_in(second).get(task.get_absolute_url()).content for task in study.tasks.filter(rater__user=second)]
    everything = b"".join(sent)
    assert b"Ana keeps the lamp" in everything
    assert not [words for words in (b"Xyzzyplugh", b"lighthouse") if words in everything]


def test_who_has_seen_a_book_gets_no_coherence_task_on_it_and_the_admin_hears_of_earlier_ones(first, second, admin):
    sourced, study = make_source_study(people=[first], books=["one", "two"]), make_study(people=[first, second])
    done, _ = assign(study, first, "two")
    annotate(done)
    assign(sourced, first, "one")
    for where, book in ((study, "one"), (sourced, "two")):
        with pytest.raises(Refused, match="has this book in another study"):
            assign(where, first, book)
    with pytest.raises(Refused, match="1 annotator cannot take this book"):
        apply_plan(study, AnnotationDesign(2), None)
    sourced.shows_source = False  # as if it were turned on only after the task was given
    Desk(assign(sourced, first, "two")[0]).page_data()
    assert "saw the book in another study: 1." in signed_in(admin).get("/studies/study/").text


def test_a_source_is_never_overwritten_or_guessed(db):
    study = make_source_study()
    row = {"book": "one", "system": "third", "text": TEXT, "source": "Another story."}
    with pytest.raises(Refused, match="already has another text"):
        import_files(study, {"rows.json": [row]})
    coherence = make_study(books=())
    import_files(coherence, {"rows.json": [row]})
    notes = import_files(coherence, {"rows.json": [row | {"source": "A third story."}]}).notes
    assert "already has another text" in " ".join(notes)


@pytest.mark.parametrize(
    ("folder", "protocol", "counts"),
    [("stories", "faithfulness", (33, 41)), ("translations", "translation", (229, 193))],
)
def test_other_peoples_studies_import_with_their_sources(db, optional_data, folder, protocol, counts):
    call_command("create_study", "theirs", protocol=protocol)
    for _ in range(2):
        call_command("import_annotations", optional_data(folder))
    study = Study.objects.get()
    rows = rows_of(study, "annotations")
    assert (study.summaries.exclude(book__content=None).count(), len(rows)) == counts
    assert {row["severity"] for row in rows} == set(study.protocol.severities or [""])
