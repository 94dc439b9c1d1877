from annotation.assignment.plans import apply_plan
from annotation.models import Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ValidationDesign
from annotation.studies.members import add_members
from annotation.studies.practice import start_reference
from tests.builders import Desk, annotate, assign, make_study, make_user, note, rows_of, signed_in, validate


def test_required_practice_comes_first_and_never_counts(first, admin):
    study = make_study(people=[first], require_practice=True)
    reference = start_reference(study, study.summaries.filter(book__key="one").first(), admin)
    annotate(reference, note(reference, "Zed"))
    add_members(study, [make_user("latecomer")], None)
    apply_plan(study, AnnotationDesign(2), None)
    assert study.tasks.filter(purpose="practice").count() == 2
    assert set(study.tasks.filter(purpose="work").values_list("summary__book__key", flat=True)) == {"two"}

    client, mine = signed_in(first), Task.objects.filter(rater__user=first)
    practice, real = mine.get(purpose="practice"), mine.filter(purpose="work").first()
    assert client.get(real.get_absolute_url()).url == "/tasks/"
    assert "practice" in Desk(real).submit(nothing_confusing=True).json()["error"]
    assert client.get("/tasks/next/").url == practice.get_absolute_url()
    annotate(practice, note(practice, "Ana"))
    assert client.get(real.get_absolute_url()).status_code == 200
    assert apply_plan(study, ValidationDesign(), None) == 0
    assert rows_of(study, "scores") == rows_of(study, "sentences") == []
    assert {(row["status"], row["counted"]) for row in rows_of(study, "annotations")} == {("practice", False)}


def test_decoys_look_like_the_rest_show_who_agrees_with_everything_and_never_count(first, second):
    study = make_study(people=[first, second], systems=["only"], decoys=True)
    for book in ("one", "two"):
        task = assign(study, first, book)[0]
        annotate(task, note(task, "Zed", question=f"About {book}?"))
    apply_plan(study, ValidationDesign(), None)
    decoy = study.annotations.filter(standing="decoy").first()
    assert decoy.question != f"About {decoy.task.summary.book.key}?"
    assert "Zed" not in decoy.quote
    assert [item.keys() for item in Desk(decoy.task).page_data()["asked"]] == [{"key", "spans", "question"}] * 2
    for task in study.tasks.filter(kind="validate"):
        validate(task)
    author, validator = rows_of(study, "people")
    assert (author["precision"], validator["decoys"] > 0, validator["decoys_passed"]) == (100, True, 0)
    assert rows_of(study, "precision")[0]["verdicts"] == 2


def test_widened_spans_hide_the_exact_ones(study, task):
    annotate(task, note(task, "rrives"), note(task, "Ana", "keeps"))
    study.widen_spans = True
    study.save()
    apply_plan(study, ValidationDesign(), None)
    asked = Desk(study.tasks.get(kind="validate")).page_data()["asked"]
    shown = [[task.summary.text[start:end] for start, end in item["spans"]] for item in asked]
    assert shown == [["Ana keeps the lamp."], ["Zed arrives by night."]]


def test_each_persons_figures(study, first, admin):
    careful, hasty = assign(study, first, "one")
    assign(study, first, "two")
    Desk(careful).post("save", seconds={"tab": 1800})
    annotate(careful, note(careful, "Zed"), note(careful, "Ana", types=["salience", "entity omission"]))
    annotate(hasty)
    row = rows_of(study, "people")[0]
    assert [row[key] for key in ("done", "left", "active_hours", "annotations_per_summary", "too_fast")] == [
        2,
        2,
        0.5,
        1,
        1,
    ]
    assert "entity omission 2, salience 1" in signed_in(admin).get("/studies/study/people/").text


def test_a_type_in_use_cannot_be_deleted(study, task, admin):
    Desk(task).save("note:1", note(task, "Zed", types=["salience"]))
    other = assign(study, task.rater.user, "two")[0]
    annotate(other, note(other, "Zed", types=["language"]))
    for error_type in study.error_types.all():
        signed_in(admin).post(f"/studies/study/types/{error_type.pk}/delete/")
    assert list(study.error_types.values_list("name", flat=True)) == ["salience", "language"]


def test_a_decoy_never_comes_from_a_book_that_the_validator_annotates(first, second):
    study = make_study(people=[first, second], systems=["only"], decoys=True)
    assign(study, second, "one")
    for book in ("one", "two"):
        task = assign(study, first, book)[0]
        annotate(task, note(task, "Zed"))
    assert apply_plan(study, ValidationDesign(), None) == 1
    assert not study.annotations.filter(standing="decoy").exists()


def test_practice_reaches_someone_reactivated_and_can_be_removed_while_unopened(study, first, admin):
    client, person = signed_in(admin), f"/people/{first.pk}/"
    client.post(person, {"is_annotator": "on"})
    reference = start_reference(study, study.summaries.first(), admin)
    annotate(reference, note(reference, "Zed"))
    client.post(person, {"is_annotator": "on", "is_active": "on"})
    assert study.tasks.filter(purpose="practice").count() == 2
    client.post(f"/studies/study/practice/{reference.pk}/remove/")
    assert not study.tasks.exists()
