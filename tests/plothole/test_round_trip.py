"""A study's zip, imported elsewhere, gives the same study."""

import io
import json
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from annotation.assignment.plans import apply_plan
from annotation.assignment.sample import SampleRequest, Unit, draw_sample, random_books
from annotation.crowd.entry import set_consent
from annotation.crowd.forms import EntryForm
from annotation.desk.reopening import put_back, reopen_tasks
from annotation.models import Annotation, Study, Worker
from annotation.planning.checking import CoverageDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.review import adjudication
from annotation.review.exclusion import exclude_person, exclude_tasks, restore_person
from annotation.studies.books import book_to_take, books_by_key, give_source
from annotation.studies.members import add_members
from annotation.studies.setup import delete_error_type, save_error_type, save_settings
from scoring.analysis.calibrations import Staleness, out_of_date
from scoring.judge.calibration import calibrate
from scoring.judge.followers import at_threshold
from scoring.report.history import facts_of
from summarization.errors import Refused
from summarization.models import Book, Call
from tests import builders
from tests.annotation.test_coverage_checks import check
from tests.builders import Desk, annotate, assign, import_files, make_study, make_user, note, rows_of, signed_in
from tests.plothole.crowd_study import PRIVATE, WORKERS, make_crowd_study, run_command
from tests.plothole.round_trip import assert_same_after_moving, export_of, files_in, import_zip, zipped
from tests.scoring import judged
from tests.scoring.covered import edit_events, measure, told_study
from tests.scoring.reported import report
from tests.scoring.test_revise import judged as judged_with_sources
from tests.scoring.test_revise import revise
from tests.summarization.running import summarize

pytestmark = pytest.mark.django_db
once = pytest.mark.once


def open_its_pages(study):
    client = signed_in(make_user("the-new-lead", "admin", "researcher"))
    home = study.get_absolute_url()
    pages = ["/systems/", home]
    pages += [f"{home}{page}/" for page in ("judge", "results", "tasks", "people", "practice", "settings", "export")]
    pages += [system.get_absolute_url() for system in study.systems.all()]
    pages += [system.summaries.first().get_absolute_url() for system in study.systems.all()]
    for judge in study.judges:
        pages += [f"{home}judge/{judge.pk}/", f"{home}judge/?from={judge.name}"]
    one_of_each = {(task.kind, task.purpose, task.status, task.exclusion): task for task in study.tasks.by_people()}
    pages += [f"{home}tasks/{task.pk}/" for task in one_of_each.values()]
    assert {page: client.get(page).status_code for page in pages} == dict.fromkeys(pages, 200)


@once
def test_a_crowd_study(model, tmp_path):
    copy, bundle = assert_same_after_moving(lambda: make_crowd_study(model), tmp_path)
    everything = b"".join(files_in(bundle).values()).decode()
    assert [text for text in [*PRIVATE.values(), *WORKERS, "colleague", model.url, "_KEY"] if text in everything] == []
    assert (copy.slug, copy.name, copy.version, out_of_date(copy)) == ("harbour", "The harbour study", 2, {})
    assert not copy.imported_people.exists()
    assert copy.raters.exclude(exclusion_reason="").get().tasks.filter(exclusion="person").count() == 2
    open_its_pages(copy)

    with pytest.raises(Refused, match="reopened before the study was imported"):
        put_back(copy, copy.tasks.all(), None)
    excluded = copy.raters.exclude(exclusion_reason="").get()
    restore_person(excluded, None)
    assert "we recruited 7 workers" in report(copy) and "answered “English”" not in report(copy)
    assert "[FILL IN: how many] hours" in report(copy) and "does not cover everyone" not in report(copy)
    exclude_person(excluded, "As before", None)
    assert "we recruited 6 workers" in report(copy) and "5 answered “English”" in report(copy)

    run_command(model, "judge", "--system=written", "--name=grader", "--temperature=0")
    assert (copy.judges.count(), Call.objects.count()) == (2, 0)
    exclude_tasks(copy, copy.tasks.filter(rater__name="annotator-4"), "Found out later", None)
    assert out_of_date(copy) == {"grader-calibrated": Staleness.LABELS_CHANGED}


@once
@pytest.mark.parametrize(
    ("folder", "protocol"), [("many-readers", ""), ("stories", "faithfulness"), ("translations", "translation")]
)
def test_other_peoples_studies(optional_data, tmp_path, folder, protocol):
    def imported():
        if protocol:
            call_command("create_study", folder, protocol=protocol)
        call_command("import_annotations", optional_data(folder), study=folder, add_types=True)
        return Study.objects.get()

    assert_same_after_moving(imported, tmp_path, repeats=False)


def worked_on_by_a_team():
    """With tasks in the states that a crowd does not reach. One person is called as the other's pseudonym."""
    lead, first, second = make_user("lead", "admin"), make_user("ada-lovelace"), make_user("annotator-1")
    third = make_user("third")
    study = make_study(books=["one", "two", "three"], people=[first, second], decoys=True)
    for person, book in ((first, "one"), (third, "one"), (third, "two")):
        add_members(study, [person], lead)
        for task in assign(study, person, book):
            annotate(task, note(task, "Zed"))
        if book == "one":  # so the second person validates these summaries twice
            apply_plan(study, ValidationDesign(), lead)
            for task in study.tasks.unfinished():
                builders.validate(task)
    exclude_tasks(study, study.tasks.filter(pk=study.tasks.filter(kind="validate").first().pk), "Did not look", lead)
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), lead)
    for task in study.tasks.filter(kind="compare"):
        desk = Desk(task)
        for criterion in study.protocol.criteria:
            desk.save(criterion, {"choice": "a", "reason": "Shorter"})
        desk.submit()

    summary = study.summaries.filter(book__key="one").first()
    marks = Annotation.objects.in_results().filter(task__summary=summary).values_list("pk", flat=True)
    agreed = adjudication.review(study, summary, list(marks), [2], lead)
    Desk(agreed, user=lead).submit()
    agreed.refresh_from_db()
    adjudication.use_for_practice(agreed, lead)
    leaver = study.raters.get(user=third)
    reopen_tasks(study, leaver.tasks.filter(summary__book__key="two", kind="annotate"), lead)
    exclude_person(leaver, "Was a robot", lead)
    return study


@pytest.mark.parametrize("names", [False, True])
def test_a_teams_study_with_and_without_names(tmp_path, names):
    copy, bundle = assert_same_after_moving(worked_on_by_a_team, tmp_path, names=names)
    everything = b"".join(files_in(bundle).values())
    assert [text in everything for text in (b"Was a robot", b"Did not look", b"ada-lovelace")] == [names] * 3
    reason = copy.raters.exclude(exclusion_reason="").get().exclusion_reason
    assert reason == ("Was a robot" if names else "Excluded before the study was imported.")
    assert ("Did not look" in {row["reason"] for row in rows_of(copy, "tasks")}) == names
    open_its_pages(copy)


@once
def test_a_sample_stays_random_when_a_book_is_set_for_practice_later(tmp_path):
    def sampled():
        lead = make_user("lead", "admin")
        study = make_study(books=[f"book{number}" for number in range(6)])
        drawn = draw_sample(study, SampleRequest(list(study.systems.all()), 1, 3, Unit.BOOKS), lead)
        builders.set_practice(study, lead, min(drawn.books), "Zed")
        return study

    copy, _bundle = assert_same_after_moving(sampled, tmp_path)
    assert len(random_books(copy)) == 2


@once
def test_a_person_who_validated_a_summary_for_people_and_for_a_judge_that_is_now_hidden(tmp_path):
    def validated_twice():
        first, second = make_user("first"), make_user("second")
        study = make_study(books=["one"], people=[first, second])
        for task in assign(study, first, "one"):
            annotate(task, note(task, "Zed"))
        mark = {"book": "one", "system": "alpha-system", "rater": "j", "source": "judge", "quote": "night"}
        for has_the_judge, minutes in ((False, 1), (True, 30)):
            if has_the_judge:
                import_files(study, {"a.json": [mark | {"question": "When?"}]}, missing_books="unread")
            apply_plan(study, ValidationDesign(judges=list(study.judges.values_list("pk", flat=True))), None)
            for task in study.tasks.unfinished():
                builders.validate(task)
                later = timezone.now() + timedelta(minutes=minutes)
                study.tasks.filter(pk=task.pk).update(active_seconds=60 * minutes, submitted_at=later)
        assert study.tasks.filter(kind="validate", rater__user=second).count() == 3
        study.judges.update(is_hidden=True)
        return study

    copy, _bundle = assert_same_after_moving(validated_twice, tmp_path)
    assert "work reported here was 2 minutes" in report(copy)


def work_as(crowd, outside_id):
    answers = dict.fromkeys(EntryForm(crowd).questions, "English")
    builders.enter(crowd, outside_id, **answers).client.post("/work/")
    rater = Worker.objects.get(outside_id=outside_id).rater
    for task in rater.tasks.unfinished():
        annotate(task)
    rater.tasks.update(active_seconds=20_000)
    return rater


@once
def test_a_second_crowd_in_a_copy_is_not_confused_with_the_first(tmp_path):
    def with_a_crowd():
        study = make_study(books=[f"book{number}" for number in range(8)])
        crowd = builders.open_crowd(study, tasks_each=2, questions="Language?")
        set_consent(crowd, "The first consent.")
        workers = [work_as(crowd, f"first-{number}") for number in range(6)]
        exclude_person(workers[0], "Overstated the time", None)
        overstated = {fact.rater for fact in facts_of(study) if fact.kind == "time believed"}
        assert overstated == {worker.name for worker in workers[1:]}
        return study

    copy, _bundle = assert_same_after_moving(with_a_crowd, tmp_path, repeats=False)
    Study.objects.update(status="open")
    copy.refresh_from_db()
    crowd = builders.open_crowd(copy, tasks_each=2, questions="Language?")
    set_consent(crowd, "The second consent.")
    newcomer = work_as(crowd, "second")
    assert "[FILL IN: their answers]" in report(copy) and "The second consent." in report(copy)
    exclude_person(newcomer, "Careless", None)
    assert "5 answered “English”" in report(copy) and "The second consent." not in report(copy)


def calibrated():
    study = judged.read_by_people()
    judge = judged.add_judge(study, "theirs", judged.like_people)
    at_threshold(calibrate(judge, None).judge, 0.9)
    return study


@once
def test_a_calibration_that_is_out_of_date_stays_so(tmp_path):
    def outdated():
        study = calibrated()
        exclude_tasks(study, study.tasks.filter(summary__book__key="book3"), "Rushed", None)
        return study

    copy, _bundle = assert_same_after_moving(outdated, tmp_path, repeats=False)
    assert list(out_of_date(copy).values()) == [Staleness.LABELS_CHANGED] * 2


@once
def test_a_revised_system_stays_tuned_to_its_judge_and_that_judges_twin(model, tmp_path):
    def revised():
        study = judged_with_sources(model, ["one", "two"])
        revise(model)
        for name, mode in (("twin", "graded"), ("other", "batched")):
            run_command(
                model, "judge", "--system=old", "--system=new", f"--name={name}", f"--mode={mode}", study="study"
            )
        study.judges.filter(name="asker").update(is_hidden=True)
        delete_error_type(study.error_types.last(), None)
        return study

    copy, _bundle = assert_same_after_moving(revised, tmp_path)
    is_tuned = {row["rater"]: "tuned_to_judge" in row["cautions"] for row in rows_of(copy, "differences")}
    assert (is_tuned["twin"], is_tuned["other"], copy.systems.get(name="new").model) == (True, False, "test-model")
    open_its_pages(copy)


@once
def test_a_study_that_has_outgrown_the_limits_of_a_file(tmp_path):
    def outgrown():
        person = make_user("person")
        study = builders.make_source_study("translation", [person])
        study.guidelines = "\U00020000" * 50_000
        save_settings(study, ["guidelines"], None)
        save_error_type(study.error_types.model(study=study, name="Major", definition="Like a severity."), None)
        task = assign(study, person, "one")[0]
        annotate(task, note(task, "Zed", types=["Major"]) | {"severity": "minor"})
        for file in "ab":
            labels = {f"{file}{number}": "x" for number in range(20)}
            import_files(
                study, {"rows.json": [{"book": "one", "system": "alpha-system", "text": builders.TEXT} | labels]}
            )
        return study

    assert_same_after_moving(outgrown, tmp_path)


@once
def test_a_study_with_no_summaries(tmp_path):
    assert_same_after_moving(lambda: make_study(books=()), tmp_path)


@once
def test_peoples_checks_of_coverage_with_those_that_an_edit_outdated(model, tmp_path):
    def checked_twice():
        study = told_study(["one"], people=[make_user("checker")], paragraphs=4)
        measure(study, model)
        for round_number in range(2):
            if round_number:
                edit_events(study, make_user("editor", "researcher"), **{"form-0-text": ""})
            apply_plan(study, CoverageDesign(), None)
            for task in study.tasks.unfinished():
                check(task)
        return study

    copy, _bundle = assert_same_after_moving(checked_twice, tmp_path)
    assert sorted(row["status"] for row in rows_of(copy, "tasks")) == ["counted"] * 3 + ["outdated"] * 3
    open_its_pages(copy)


@once
def test_a_copy_beside_its_original_leaves_that_alone_and_takes_a_later_zip(model, tmp_path):
    for key in ("one", "two"):
        builders.make_book(key, paragraphs=2)
    study = make_study(books=())
    study.systems.add(summarize(builders.endpoint_of(model), Book.objects.filter(key="one")).system)
    facts = facts_of(study)
    import_zip(export_of(study, "all"), tmp_path, "--study=copy")
    copy = Study.objects.get(slug="copy")
    assert facts_of(study) == facts_of(copy) == facts != []

    summarize(builders.endpoint_of(model), Book.objects.all())
    said = import_zip(export_of(study, "all"), tmp_path, "--study=copy")
    assert "Imported 1 summary" in said and "record of costs, pay and workers are not taken" in said
    assert facts_of(copy) == facts


# Which study it goes into


@pytest.fixture
def bundle():
    """Of a study `study` that is not here."""
    study = make_study()
    import_files(study, {"r.json": [{"book": "one", "system": "alpha-system", "rater": "r", "failed_sentences": []}]})
    content = export_of(study, "all")
    Study.objects.update(slug="other", name="Other", seed=2)
    study.systems.update(study_slug="other")
    return content


def slugs():
    return sorted(Study.objects.values_list("slug", flat=True))


@once
def test_it_is_not_mixed_into_the_only_study_unless_that_is_named(bundle, tmp_path):
    assert "makes a new one" in import_zip(bundle, tmp_path)
    assert "nothing new into the study study" in import_zip(bundle, tmp_path)
    assert "into the study chosen" in import_zip(bundle, tmp_path, "--study=chosen")
    assert slugs() == ["chosen", "other", "study"]
    said = import_zip(bundle, tmp_path, "--study=other")
    assert "of another study, “Study”" in said and "are not taken" in said


@once
def test_a_slug_that_another_study_has_is_not_taken(bundle, tmp_path):
    make_study(name="A namesake", seed=3)
    assert "so this one gets study-2" in import_zip(bundle, tmp_path)
    assert "nothing new into the study study-2" in import_zip(bundle, tmp_path)


@once
def test_it_fills_an_empty_study_only_if_that_is_named(bundle, tmp_path):
    Study.objects.update(is_sample=True)
    empty = make_study("empty", books=(), guidelines="Our own.", seed=4)
    said = import_zip(bundle, tmp_path)
    assert "into the study study" in said and "keeps its own" not in said
    assert "keeps its own name" in import_zip(bundle, tmp_path, "--study=empty")
    assert (empty.tasks.count(), empty.versions.last().guidelines) == (1, "Our own.")


@once
def test_an_unpacked_zip_is_refused(bundle, tmp_path):
    zipfile.ZipFile(io.BytesIO(bundle)).extractall(tmp_path)
    with pytest.raises(Refused, match="Import the zip itself"):
        call_command("import_annotations", tmp_path, study="copy")
    assert slugs() == ["other"]


@once
def test_a_library_book_of_another_length_is_another_book_and_a_wrong_text_can_be_replaced(model, tmp_path):
    with transaction.atomic():
        for key in ("one", "two"):
            builders.make_book(key, paragraphs=2)
        study = make_study(books=())
        study.systems.add(summarize(builders.endpoint_of(model), Book.objects.all()).system)
        bundle = export_of(study, "all")
        transaction.set_rollback(True)
    same, other = builders.make_book("one", paragraphs=2), builders.make_book("two", paragraphs=3)
    assert "another length in the library, so the study gets its own, with no text: two" in import_zip(bundle, tmp_path)
    copy = Study.objects.get()
    books = books_by_key(copy)
    assert (books["one"] == same, books["two"] == other) == (True, False)
    give_source(copy, books["two"], "The wrong file.")
    assert book_to_take(copy, books["two"], "The right file.", may_replace=True)

    borrower = make_study("borrower", books=(), seed=5)
    borrower.systems.add(copy.systems.get())
    for study in (copy, borrower):
        with pytest.raises(Refused, match="work rests on it"):
            book_to_take(study, same, "Another text.", may_replace=True)


@once
def test_a_zip_adds_nothing_to_a_system_that_belongs_to_another_study(model, tmp_path):
    for key in ("one", "two"):
        builders.make_book(key, paragraphs=2)
    study = make_study(books=())
    study.systems.add(summarize(builders.endpoint_of(model), Book.objects.filter(key="one")).system)
    import_zip(export_of(study, "all"), tmp_path, "--study=copy")
    borrowed = Study.objects.get(slug="copy").systems.get()
    make_study("borrower", books=(), seed=5).systems.add(borrowed)
    summarize(builders.endpoint_of(model), Book.objects.all())
    with pytest.raises(Refused, match="takes no imports"):
        import_zip(export_of(study, "all"), tmp_path, "--study=borrower")
    assert borrowed.summaries.count() == 1


@once
def test_a_member_of_an_empty_study_is_not_taken_for_one_of_its_raters(tmp_path, first):
    bundle = export_of(make_study(people=[first]), "all")
    make_study("empty", books=(), people=[make_user("someone-else")])
    with pytest.raises(Refused, match="has a rater “annotator-1”"):
        import_zip(bundle, tmp_path, "--study=empty")


@once
def test_the_browser_keeps_the_slug_and_the_name(bundle, researcher):
    client = signed_in(researcher)
    preview = client.post("/import/", {"uploads": [SimpleUploadedFile("a.zip", bundle)]})
    assert (preview.context["into"], slugs()) == ("Study", ["other"])
    response = client.post("/import/", {"kept": preview.context["form"].data["kept"], "confirm": ""})
    assert response.url == "/studies/study/"


# Damage

REMOVED = object()


def edited(files, name, path, value):
    is_lines = name.endswith(".jsonl")
    content = list(map(json.loads, files[name].splitlines())) if is_lines else json.loads(files[name])
    parent = content
    for key in path[:-1]:
        parent = parent[key]
    if value is REMOVED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return zipped(files | {name: "\n".join(map(json.dumps, content)) if is_lines else json.dumps(content)})


DAMAGE = [
    ("study.json", ("slug",), "../up", "slug is up to 50"),
    ("study.json", ("split",), {"seed": 1, "dev_share": 0.5, "dev_below": float("nan")}, "“dev_below” has a value"),
    ("study.json", ("systems", 0, "settings", "chunk_size"), "large", "run: “chunk_size” has a value"),
    ("study.json", ("systems", 0, "settings", "api_key"), "secret", "“api_key” has a value"),
    ("study.json", ("systems", 0, "settings", "tokenizer"), REMOVED, "“tokenizer” is missing"),
    ("study.json", ("judges", 0, "mode"), "oracle", "“mode” has a value"),
    ("study.json", ("judges", 0, "name"), "nobody", "not among the judges"),
    ("study.json", ("raters", 0, "grader", "threshold"), None, "“grader” has a value"),
    ("study.json", ("raters", 1, "grader", "source"), "asker-at-0.9", "stands before it"),
    ("study.json", ("raters", 1, "grader", "calibration"), {"fits": [[0, 1, 1, 1]], "folds": {"a": 1}}, "“folds”"),
    ("study.json", ("raters", 1, "grader", "fitted_to"), {"part": "half"}, "“part” has a value"),
    ("prompts.json", ("judges", "asker"), "No {slot", "stray brace"),
    ("prompts.json", ("systems", "run"), {}, "“prompts.json” has a value"),
    ("history.jsonl", (0, "kind"), "gossip", "line 1: “gossip” is not a known kind"),
    ("history.jsonl", (0, "amount"), float("inf"), "“amount” has a value"),
    ("history.jsonl", (0, "amount"), -1, "“amount” has a value"),
    ("history.jsonl", (0, "rater"), "nobody", "no rater “nobody”"),
    ("history.jsonl", (0, "book"), "b" * 201, "the limit is 200"),
    ("history.jsonl", (-1, "subject"), "lunch", "“subject” has a value"),
    ("jsonl/books.jsonl", (0, "words"), -3, "“words” has a value"),
    ("jsonl/guidelines.jsonl", (0, "version"), 2, "numbered from 1"),
]


@once
def test_damage_is_refused_with_its_place(model, tmp_path):
    builders.make_book("tale", paragraphs=2)
    study = make_study(books=["tale"], systems=["typed"])
    run_command(model, "summarize", "--system=run", "--method=single", study="study")
    run_command(model, "judge", "--system=run", "--name=asker", study="study")
    at_threshold(study.judges.get(), 0.9)
    files = files_in(export_of(study, "all"))
    for name, path, value, message in DAMAGE:
        with pytest.raises(Refused, match=message):
            import_zip(edited(files, name, path, value), tmp_path, "--study=copy")
    assert slugs() == ["study"]
