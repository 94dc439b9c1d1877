"""A study's report and its copies, where work was done in several rounds or terms changed on the way."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import transaction
from django.utils import timezone

from annotation.assignment.plans import apply_plan
from annotation.crowd.entry import set_consent
from annotation.crowd.pay import change_pay
from annotation.desk.reopening import reopen_tasks
from annotation.models import Study
from annotation.planning.reviewing import ValidationDesign
from annotation.review.exclusion import exclude_tasks
from annotation.studies.books import book_to_take, books_by_key, give_source
from annotation.studies.contents import choose_systems
from annotation.studies.setup import delete_study
from summarization.errors import Refused
from summarization.models import Book
from tests import builders
from tests.builders import Desk, annotate, assign, import_files, make_study, make_user, note, rows_of
from tests.plothole.round_trip import assert_same_after_moving, export_of, import_zip, work_as
from tests.scoring.reported import report
from tests.summarization.running import summarize

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def read_by_one_of_two(**settings):
    first, second = make_user("first"), make_user("second")
    study = make_study(books=["one"], systems=["alpha-system"], people=[first, second], **settings)
    for task in assign(study, first, "one"):
        annotate(task, note(task, "Zed"))
    return study


def validate_what_is_new(study, minutes):
    """The second person does, in one task. Returns it, as a query set."""
    judges = list(study.judges.values_list("pk", flat=True))
    apply_plan(study, ValidationDesign(people=not judges, judges=judges), None)
    tasks = study.tasks.filter(pk=study.tasks.unfinished().get().pk)
    tasks.update(rater=study.raters.get(user__username="second"))
    builders.validate(tasks.get())
    tasks.update(active_seconds=60 * minutes, submitted_at=timezone.now() + timedelta(minutes=minutes))
    return tasks


def add_a_judges_mark(study):
    mark = {"book": "one", "system": "alpha-system", "rater": "j", "source": "judge", "quote": "night"}
    import_files(study, {"marks.json": [mark | {"question": "When?"}]}, missing_books="unread")


@pytest.mark.parametrize("left_out_by", ["exclusion", "a hidden judge"])
def test_a_rate_of_pay_is_reported_only_with_work_that_had_it(tmp_path, left_out_by):
    def paid_at_two_rates():
        study = read_by_one_of_two(pay_rate=Decimal(10))
        validate_what_is_new(study, 1)
        study.pay_rate = Decimal(99)
        change_pay(study, ["pay_rate"], None)
        add_a_judges_mark(study)
        later = validate_what_is_new(study, 30)
        assert "$99.00" in report(study)
        if left_out_by == "exclusion":
            exclude_tasks(study, later, "Rushed", None)
        else:
            study.judges.update(is_hidden=True)
        return study

    copy, _bundle = assert_same_after_moving(paid_at_two_rates, tmp_path, repeats=False)
    assert "The rate of pay was $10.00 per hour of active work." in report(copy)


def test_a_validation_whose_marks_were_replaced_before_any_verdict(tmp_path):
    def validated_again():
        study = read_by_one_of_two()
        apply_plan(study, ValidationDesign(), None)
        validations = study.tasks.filter(kind="validate")
        Desk(validations.get()).page_data()
        readings = study.tasks.filter(kind="annotate")
        reopen_tasks(study, readings, None)
        reading = readings.get()
        desk = Desk(reading)
        [key] = [key for key in reading.draft if key.startswith("note:")]
        desk.save(key, note(reading, "lamp", question="Which lamp?"))
        desk.submit()
        builders.validate(validations.get())
        validations.update(active_seconds=120)
        validate_what_is_new(study, 5)
        return study

    copy, _bundle = assert_same_after_moving(validated_again, tmp_path, repeats=False)
    assert "spent 5 minutes" in report(copy)


@pytest.mark.parametrize("statuses", [["excluded", "counted"], ["counted", "excluded"]])
def test_a_later_zip_brings_a_second_round_with_its_own_status(tmp_path, statuses):
    with transaction.atomic():
        study = read_by_one_of_two()
        bundles = []
        for number, status in enumerate(statuses):
            if number:
                add_a_judges_mark(study)
            tasks = validate_what_is_new(study, 1 + number)
            if status == "excluded":
                exclude_tasks(study, tasks, "Rushed", None)
            bundles.append(export_of(study, "all"))
        transaction.set_rollback(True)
    for bundle in bundles:
        import_zip(bundle, tmp_path)
    assert "nothing new" in import_zip(bundles[-1], tmp_path)
    assert [row["status"] for row in rows_of(Study.objects.get(), "validations")] == statuses


def test_each_consent_text_is_printed_once_under_a_heading_of_its_own():
    study = make_study(books=[f"book{number}" for number in range(8)])
    crowd = builders.open_crowd(study, tasks_each=2)
    for number, consent in enumerate(["Text A.", "Text B.", "Text A."]):
        set_consent(crowd, consent)
        work_as(crowd, f"worker-{number}")
    text = report(study)
    assert (text.count("Text A."), text.count("Text B.")) == (1, 1)
    assert "consent text 1 of 2" in text and "consent text 2 of 2" in text


@pytest.fixture
def owner_and_borrower(model, tmp_path):
    """Of a system that came in a zip, so its book has no text."""
    with transaction.atomic():
        builders.make_book("one", paragraphs=2)
        study = make_study(books=())
        study.systems.add(summarize(builders.endpoint_of(model), Book.objects.all()).system)
        builders.add_summaries(study, ["one"], ["typed"])
        bundle = export_of(study, "all")
        transaction.set_rollback(True)
    import_zip(bundle, tmp_path)
    owner = Study.objects.get()
    borrower = make_study("borrower", books=(), seed=5)
    choose_systems(borrower, owner.systems.exclude(name="typed"))
    return owner, borrower


def test_only_its_owner_gives_a_shared_book_its_text(owner_and_borrower):
    owner, borrower = owner_and_borrower
    with pytest.raises(Refused, match="belongs to another study"):
        give_source(borrower, books_by_key(borrower)["one"], "The borrower's text.")
    assert give_source(owner, books_by_key(owner)["one"], "The owner's text.")
    assert books_by_key(borrower) == books_by_key(owner) == {"one": Book.objects.get()}


def test_once_the_owner_is_deleted_the_borrower_can_replace_a_text(owner_and_borrower):
    owner, borrower = owner_and_borrower
    delete_study(owner, None)
    give_source(borrower, books_by_key(borrower)["one"], "The wrong file.")
    assert book_to_take(borrower, books_by_key(borrower)["one"], "The right file.", may_replace=True)
