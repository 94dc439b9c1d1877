"""What the report says of people's work. Each statement is there for a study of which it is true, and for no other."""

from datetime import timedelta
from decimal import Decimal

import pytest

from annotation.assignment.by_hand import move_tasks, withdraw_tasks
from annotation.assignment.plans import apply_plan
from annotation.assignment.sample import SampleRequest, Unit, discard_sample, draw_sample
from annotation.crowd.forms import EntryForm
from annotation.crowd.pay import change_pay
from annotation.desk.reopening import reopen_tasks
from annotation.models import Study, Worker
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ValidationDesign
from annotation.review.exclusion import exclude_person, exclude_tasks, restore_person
from annotation.studies.books import books_by_key
from annotation.studies.contents import choose_books
from annotation.studies.parts import books_by_part, split_books
from annotation.studies.setup import save_settings
from scoring.report.entry_answers import group_answers
from tests import builders
from tests.builders import Desk, annotate, assign, import_files, make_source_study, make_study, note
from tests.plothole.round_trip import assert_same_after_moving
from tests.scoring.judged import TEXT as TEN_SENTENCES
from tests.scoring.judged import label, read_by_people, usual_marks
from tests.scoring.reported import report

pytestmark = [pytest.mark.django_db, pytest.mark.once]
BY_PLAN = "The annotation tasks were assigned in advance"


def do_all(study, *quotes):
    for task in study.tasks.work().unfinished():
        Desk(task).page_data()
        annotate(task, *(note(task, quote) for quote in quotes))


def read(study, person, book, quote="Zed"):
    tasks = assign(study, person, book)
    do_all(study, quote)
    return tasks


def test_a_plan_is_claimed_only_for_the_readings_that_it_assigned(study):
    apply_plan(study, AnnotationDesign(), None)
    moved = study.tasks.filter(summary__book__key="one")
    move_tasks(study, moved, study.raters.exclude(pk=moved[0].rater_id).get(), None)
    do_all(study)
    assert "2 were assigned in advance, in a seeded random order; 2 were assigned or reassigned manually" in report(
        study
    )
    assert BY_PLAN not in report(study)
    assert BY_PLAN in report(study, keys=["two"])
    assert "seeded" not in report(study, keys=["one"])


def test_nothing_is_claimed_of_how_imported_labels_were_made():
    text = report(read_by_people(2))
    assert "[FILL IN: how many annotators took part]" in text
    assert "assigned [FILL IN: how]" in text
    assert not [
        words
        for words in ("seeded", "same annotators", "screen", "implausibly", "We excluded", "not exclude", "worker")
        if words in text
    ]


def test_who_read_what_is_told_from_the_readings(study, first, second):
    together, apart = "were read by the same annotators", "No annotator read two"
    left, _right = read(study, first, "one")
    assert (together in report(study), apart in report(study)) == (True, False)
    _left, right = read(study, second, "one")
    exclude_tasks(study, study.tasks.filter(pk=left.pk), "Rushed.", None)
    assert (together in report(study), apart in report(study)) == (False, False)
    assert "at least one annotator read more than one" in report(study)
    exclude_tasks(study, study.tasks.filter(pk=right.pk), "Rushed.", None)
    assert (together in report(study), apart in report(study)) == (False, True)


def test_spans_are_told_from_whole_sentences(study, first):
    read(study, first, "one", "Zed")
    read(study, first, "two", "Zed arrives by night.")
    assert "marked spans of text." in report(study, keys=["one"])
    assert "marked whole sentences." in report(study, keys=["two"])
    assert "spans of" not in report(study, keys=["two"]).split("## Results")[0]
    assert "marked whole sentences (2 annotations) and other spans of text (2)" in report(study)


def test_severities_types_and_explanations_are_counted():
    study = make_source_study("translation", books=["one", "two"])
    about = {"system": "alpha-system", "rater": "r", "quote": "Zed"}
    full = {"book": "one", "severity": "major", "types": ["accuracy"], "question": "Wrong name."}
    import_files(study, {"a.json": [about | full, about | {"book": "two", "question": ""}]}, missing_books="unread")
    for what in ("a severity", "at least one error type", "a written explanation"):
        assert f"Each annotation has {what}" in report(study, keys=["one"])
        assert f"Of the 2 annotations, 1 has {what}" in report(study)
        assert f"has {what}" not in report(study, keys=["two"])


def test_exclusions_are_counts_that_follow_the_books(study, first, second):
    read(study, first, "one")
    read(study, first, "two")
    read(study, second, "two")
    assert "We did not exclude any annotator’s work" in report(study)
    careless = study.raters.get(user=second)
    exclude_person(careless, "Was drunk, I think.", None)
    exclude_tasks(study, study.tasks.filter(pk=study.tasks.filter(summary__book__key="one")[0].pk), "A cheat.", None)
    assert "We excluded all work by 1 annotator (2 tasks) and 1 other task" in report(study)
    assert "We excluded 1 submitted task:" in report(study, keys=["one"])
    assert not [
        word for word in ("drunk", "cheat", "did not exclude") if word in report(study) + report(study, kind="tex")
    ]
    restore_person(careless, None)
    assert "We did not exclude any annotator’s work" in report(study, keys=["two"])


def test_unfinished_work_follows_the_books(study, first, second):
    read(study, first, "one")
    assign(study, first, "two")
    handed_back, _its_twin = assign(study, second, "two")
    Desk(handed_back).post("hand-back", reason="My child is ill.")
    text = report(study)
    assert ("2 are not yet submitted" in text, "returned 2 tasks" in text, "My child" in text) == (True, True, False)
    assert not [words for words in ("not yet", "returned") if words in report(study, keys=["one"])]


def test_the_split_is_described_and_a_removed_book_counts_in_its_own_part():
    study = make_study(books=[f"book{number}" for number in range(6)], text="Event a happens. Event b happens.")
    label(study, "reader", lambda *_: [0], range(5))
    assert "development" not in report(study)
    split_books(study, 4, 0.5, None)
    own, other = sorted(("dev", "test"), key=lambda part: "book5" not in books_by_part(study)[part])
    choose_books(study, [books_by_key(study)["book5"].pk], included=False)
    assert "at random (seed 4) into a development part" in report(study)
    assert "combine both parts" in report(study)
    assert "for the test part only" in report(study, part="test")
    assert "combine both parts" not in report(study, part="test")
    assert "We removed 1 book from the study" in report(study)
    assert "We removed 1 book from this part" in report(study, part=own)
    assert "removed" not in report(study, part=other) + report(study, keys=["book0"])
    assert "splits" not in report(study)
    split_books(study, 5, 0.5, None)
    assert "the last of 2 splits" in report(study)


def test_a_sample_is_described_as_it_was_drawn():
    study = read_by_people(8)
    systems = list(study.systems.all())
    assert "sample" not in report(study)
    draw_sample(study, SampleRequest(systems, 5, 3, Unit.BOOKS), None)
    assert "enlarged" not in report(study)
    draw_sample(study, SampleRequest(systems, 5, 5, Unit.BOOKS), None)
    text = report(study)
    assert "a random sample of 3 of 8 eligible books (seed 5)" in text
    assert "we enlarged the sample to 5 of 8 eligible books" in text
    assert "cover 5 books of the sample, and 3 that are not in it" in text
    assert "not in it" not in report(study, labels=["random_sample=yes"])
    discard_sample(study, None)
    assert "discarded 1 random sample" in report(study)
    assert "eligible" not in report(study)


def test_pay_and_time_are_those_of_the_reported_work(study, first):
    assert "rate of pay" not in report(study)
    for book, rate, seconds in (("one", 10, 1800), ("two", 12, 3600)):
        study.pay_rate = Decimal(rate)
        change_pay(study, ["pay_rate"], None)
        tasks = read(study, first, book)
        study.tasks.filter(pk__in=[task.pk for task in tasks]).update(active_seconds=seconds)
    assert "rates of pay were $10.00 per hour of active work and $12.00 per hour" in report(study)
    assert "spent 3.0 hours" in report(study)
    first_book = report(study, keys=["one"])
    assert ("$10.00" in first_book, "$12.00" in first_book, "spent 1.0 hours" in first_book) == (True, False, True)


def test_earlier_guidelines_are_mentioned_only_where_they_were_used(study, first):
    read(study, first, "one")
    study.guidelines = "Be strict."
    save_settings(study, ["guidelines"], None)
    read(study, first, "two")
    assert "2 tasks were done under an earlier version" in report(study)
    assert "earlier version" not in report(study, keys=["two"])


def test_validation_is_described_only_where_it_was_done(study, first, second):
    read(study, first, "one")
    apply_plan(study, ValidationDesign(), None)
    for task in study.tasks.filter(kind="validate"):
        builders.validate(task)
    read(study, first, "two")
    assert "annotators gave 2 verdicts on 2 annotations made by annotators" in report(study)
    assert "The annotators’ precision was 100.0%" in report(study)
    assert "recision" not in report(study, keys=["two"])
    assert "belonging to tasks" not in report(study)
    exclude_tasks(study, study.tasks.filter(pk=study.tasks.readings().earliest("pk").pk), "Rushed.", None)
    assert "we left out 1 verdict belonging to tasks" in report(study)


def test_work_that_was_reopened_does_not_vanish(study, first):
    read(study, first, "one")
    assert "reopened" not in report(study)
    reopen_tasks(study, study.tasks.all(), None)
    assert "2 tasks that were reopened after submission" in report(study)
    assert "not yet submitted" not in report(study)
    withdraw_tasks(study, study.tasks.all(), None)
    assert "2 tasks that were reopened after submission" in report(study)


def test_a_workers_time_is_no_more_than_their_pay_believes():
    study = make_study()
    builders.enter(builders.open_crowd(study), "id").client.post("/work/")
    do_all(study)
    study.tasks.update(active_seconds=36000)
    Worker.objects.update(consented_at=study.tasks.latest("touched_at").touched_at - timedelta(minutes=10))
    assert "spent 10 minutes" in report(study)


def test_workers_are_those_whose_work_is_reported_and_no_answer_points_to_one():
    study = make_study(books=[f"book{number}" for number in range(8)])
    crowd = builders.open_crowd(study, questions="Your first language?\nYour town?")
    assert not [word for word in ("worker", "consent") if word in report(study)]
    languages = ["English", "english.", "English", " English", "ENGLISH", "Welsh", "Basque", "English"]
    for number, language in enumerate(languages):
        answers = dict(zip(EntryForm(crowd).questions, [language, f"Town{number}"], strict=True))
        builders.enter(crowd, f"id{number}", **answers).client.post("/work/")
        do_all(study)
    builders.enter(crowd, "never-worked")
    exclude_person(Worker.objects.get(outside_id="id7").rater, "Careless.", None)

    text = report(study)
    assert "We recruited 8 workers through Prolific. This report includes the work of 7 of them." in text
    assert "For the question “Your first language?”, 5 answered “English”." in text
    assert "For the question “Your town?”, no answer was common enough" in text
    assert not [word for word in ("Welsh", "Basque", "Town", "id0") if word in text]
    assert "taken by the annotators from a shared pool" in text
    assert "Appendix: consent text" in text
    one_book = report(study, keys=[study.tasks.readings().first().summary.book.key])
    assert "8 workers for the study as a whole through Prolific. This report includes the work of 1 of" in one_book
    assert "7 workers whose work is included in the study as a whole" in one_book


def test_ages_are_grouped_in_tens_and_a_small_rest_is_not_counted():
    ages = ["21", "23", "25", "27", "29", "64", ""]
    assert group_answers({"Age?": age} for age in ages) == {"Age?": {"20 to 29": 5, "": 0}}
    others = ["30", "41", "52", "9"]
    assert group_answers({"Age?": age} for age in ages + others) == {"Age?": {"20 to 29": 5, "": 5}}


def test_practice_is_mentioned_only_if_it_was_done(study, admin, first, second):
    builders.set_practice(study, admin, "two", "Zed")
    read(study, first, "one")
    assert "ractice" not in report(study)
    annotate(study.tasks.get(purpose="practice", rater__user=first))
    assert "All annotators completed practice tasks" in report(study)
    read(study, second, "one")
    assert "Of the annotators, 1 completed practice" in report(study)


def test_agreement_and_the_mixed_model_need_several_readers():
    study = read_by_people(6)
    assert "did not measure agreement" in report(study)
    assert not [words for words in ("mixed model", "Krippendorff", "Holm’s correction") if words in report(study)]
    assert "only one test, so “Adjusted p” (Holm’s method) equals p" in report(study)
    label(study, "second", lambda book, system: usual_marks(book + 1, system), range(6))
    assert all(words in report(study) for words in ("mixed model", "Krippendorff"))
    assert "0 is chance and 1 is perfect agreement" in report(study)
    assert not [words for words in ("t-test", "too few to rely on", "Bartlett") if words in report(study)]
    assert "based on only 2 books, which is too few to rely on" in report(study, limit=2)
    assert not [words for words in ("difference clear", "bootstrap") if words in report(study, limit=2)]


def test_only_the_sample_study_says_that_its_labels_are_a_models():
    study = read_by_people(2)
    assert "model-labelled" not in report(study)
    Study.objects.update(is_sample=True)
    assert "Its data are model-labelled" in report(study)


def test_the_plan_of_a_crowd_study_is_told_and_moves_with_its_zip(tmp_path):
    def begun():
        study = make_study(books=[f"book{number}" for number in range(8)])
        crowd = builders.open_crowd(study, AnnotationDesign(double_share=0.2))
        draw_sample(study, SampleRequest(list(study.systems.all()), 5, 5, Unit.BOOKS), None)
        builders.enter(crowd, "id").client.post("/work/")
        do_all(study)
        builders.enter(crowd, "never-worked")
        return study

    copy, _bundle = assert_same_after_moving(begun, tmp_path, repeats=False)
    text = report(copy)
    assert "A further 6 summaries were not drawn for the random sample." in text
    assert "The sample has 8 more summaries for which we report no results." in text
    assert "read by 1 annotator, and for about 20% of the summaries to be read by a second annotator" in text
    assert "We recruited 1 worker through Prolific." in text and "where the link was posted" not in text
    assert "In addition, 1 worker joined but submitted no work." in text
    assert "Each worker was asked to do 2 tasks." in text
    assert "The plan calls for 10 more annotation tasks, which nobody has taken." in text
    assert "2 were done implausibly fast" in text

    builders.open_crowd(copy, AnnotationDesign(per_summary=3))
    assert "to be read by 3 annotators." in report(copy) and "calls for 28 more" in report(copy)


def test_prolific_is_named_only_for_the_workers_who_came_from_it():
    study = make_study(books=["one", "two"])
    crowd = builders.open_crowd(study)
    for outside_id in ("a", "b"):
        builders.enter(crowd, outside_id).client.post("/work/")
        do_all(study)
    Worker.objects.filter(outside_id="a").update(is_from_prolific=False)
    assert "2 workers through Prolific (1) and an open link (1)." in report(study)
    Worker.objects.update(is_from_prolific=False)
    assert "2 workers through an open link." in report(study) and "where the link was posted" in report(study)


def test_fast_tasks_are_admitted_while_they_count(study, first):
    _slow, fast = read(study, first, "one")
    study.tasks.exclude(pk=fast.pk).update(active_seconds=600)
    assert "Of the 2 annotation tasks in the results, 1 was done implausibly fast, at more than 600 words" in report(
        study
    )
    exclude_tasks(study, study.tasks.filter(pk=fast.pk), "Rushed.", None)
    assert "implausibly" not in report(study)


def test_the_mixed_model_is_described_as_it_was_fitted():
    study = make_study(books=[f"book{number}" for number in range(6)], text=TEN_SENTENCES)
    label(study, "reader", usual_marks, range(3))
    label(study, "second", usual_marks, range(3, 6))
    assert "random intercepts for the book and the annotator." in report(study)
    assert "did not allow us to estimate a random intercept for the summary." in report(study)
    label(study, "third", usual_marks, range(6))
    assert "random intercepts for the book, the annotator and the summary." in report(study)
    assert "did not allow" not in report(study)


def test_scaled_errors_are_mentioned_where_one_system_varies_far_more():
    books = [f"book{number}" for number in range(40)]
    study = make_study(books=books, systems=("a", "b", "noisy"), text=TEN_SENTENCES)
    readings, marks = [], []
    for number, book in enumerate(books):
        for system, count in (("a", number % 3 == 0), ("b", number % 5 == 0), ("noisy", 9 * (number % 2))):
            about = {"book": book, "system": system, "rater": f"reader{number // 20}"}
            readings.append(about | {"failed_sentences": []})
            marks += [about | {"quote": f"Event {letter}", "question": "?"} for letter in "abcdefghi"[:count]]
    import_files(study, {"r.json": readings, "a.json": marks})
    assert "The systems clearly differed in variance (Bartlett’s test), so we scaled up" in report(study)
    assert "“Adjusted p” is corrected for 3 tests by Holm’s method." in report(study)


def test_the_appendix_has_the_examples_and_admits_a_possible_translation(study, first):
    translated = "used the interface in Korean"
    assert "(Example: “She hands the ledger to Corvin.”" in report(study)
    assert translated not in report(study)
    read(study, first, "one")
    assert translated in report(study)
    Study.objects.update(language="ko")
    assert translated not in report(study) and "error types in Korean" in report(study)
