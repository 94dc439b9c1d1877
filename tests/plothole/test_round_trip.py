"""A study's zip, imported elsewhere, gives the same study."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from annotation.assignment.plans import apply_plan
from annotation.assignment.sample import SampleRequest, Unit, draw_sample, random_books
from annotation.crowd.entry import set_consent
from annotation.desk.reopening import put_back, reopen_tasks
from annotation.models import Annotation, Study
from annotation.planning.checking import CoverageDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.review import adjudication
from annotation.review.exclusion import exclude_person, exclude_tasks, restore_person
from annotation.studies.members import add_members
from annotation.studies.setup import delete_error_type, save_error_type, save_settings
from scoring.analysis.calibrations import Staleness, out_of_date
from scoring.judge.calibration import calibrate
from scoring.judge.followers import at_threshold
from scoring.report.history import facts_of
from summarization.errors import Refused
from summarization.models import Call
from tests import builders
from tests.annotation.test_coverage_checks import check
from tests.builders import Desk, annotate, assign, import_files, make_study, make_user, note, rows_of, signed_in
from tests.plothole.crowd_study import PRIVATE, WORKERS, make_crowd_study, run_command
from tests.plothole.round_trip import assert_same_after_moving, files_in, work_as
from tests.scoring import judged
from tests.scoring.covered import edit_events, measure, told_study
from tests.scoring.reported import report
from tests.scoring.test_revise import judged as judged_with_sources
from tests.scoring.test_revise import revise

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
    assert "includes the work of 6 of them" not in report(copy) and "answered “English”" not in report(copy)
    assert "[FILL IN: how many] hours" in report(copy) and "what the others were paid" not in report(copy)
    exclude_person(excluded, "As before", None)
    assert "includes the work of 6 of them" in report(copy) and "5 answered “English”" in report(copy)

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
    assert "spent 2 minutes" in report(copy)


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
