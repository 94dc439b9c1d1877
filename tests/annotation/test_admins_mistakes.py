"""An admin who acts from an old page, or on something that has moved on."""

import pytest
from lxml import html

from annotation.assignment.plans import apply_plan
from annotation.assignment.progress import totals_by_kind
from annotation.desk.reopening import reopen_tasks
from annotation.models import Study
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ValidationDesign
from annotation.review.exclusion import exclude_person, restore_person
from annotation.studies.members import add_members, remove_member
from tests.builders import (
    Desk,
    annotate,
    assign,
    exported,
    make_source_study,
    make_study,
    make_user,
    note,
    open_crowd,
    set_practice,
    signed_in,
    validate,
)

SETTINGS = "/studies/study/settings/"


def fields_of(page, with_field):
    """What a browser would send."""
    form = next(form for form in html.fromstring(page.text).forms if with_field in form.inputs)
    empty = {field.name: "" for field in form.xpath(".//input[@type='hidden']")}
    return empty | {name: value.removeprefix("\n").replace("\n", "\r\n") for name, value in form.form_values()}


def test_an_old_settings_page_changes_only_what_was_edited(study, admin):
    client = signed_in(admin)
    old = fields_of(client.get(SETTINGS), "guidelines")
    old_gate = fields_of(client.get("/studies/study/people/qualification/"), "pass_mark")
    Study.objects.update(require_practice=True, gate="mark", guidelines="Newer.\nOn two lines.")
    client.post(SETTINGS, old | {"name": "Renamed"})
    client.post("/studies/study/people/qualification/", old_gate | {"gate": "", "pass_mark": 40})
    stored = Study.objects.values_list("name", "require_practice", "gate", "pass_mark", "guidelines").get()
    assert stored == ("Renamed", True, "mark", 40, "Newer.\nOn two lines.")


def test_a_clash_is_shown_and_saving_again_settles_it(study, admin):
    client = signed_in(admin)
    old = fields_of(client.get(SETTINGS), "guidelines")
    Study.objects.update(name="Theirs")
    clash = client.post(SETTINGS, old | {"name": "Mine", "guidelines": "My words."})
    assert "was changed to “Theirs”" in clash.text and Study.objects.get().name == "Theirs"
    client.post(SETTINGS, fields_of(clash, "guidelines"))
    assert Study.objects.values_list("name", "guidelines").get() == ("Mine", "My words.")


def test_an_old_crowd_page_keeps_a_newer_consent_text(study, admin):
    crowd, client, page = open_crowd(study), signed_in(admin), "/studies/study/people/crowd/"
    old = fields_of(client.get(page), "consent_text")
    client.post(page, old | {"consent_text": "New terms."})
    client.post(page, old | {"tasks_each": 4})
    crowd.refresh_from_db()
    assert (crowd.consent.text, crowd.consent.version, crowd.tasks_each) == ("New terms.", 2, 4)


def test_an_old_pay_page_reprices_nothing_at_a_rate_that_it_did_not_show(db, admin):
    make_study(pay_rate=2)
    client, page = signed_in(admin), "/studies/study/people/pay/"
    old = fields_of(client.get(page), "pay_rate")
    client.post(page, old | {"save": "", "pay_rate": 20})
    assert "was changed to “20.00”" in client.post(page, old | {"save": "", "reprices": "on"}).text


def test_an_old_weights_page_keeps_a_newer_weight(db, admin):
    study = make_source_study("translation")
    client, page = signed_in(admin), "/studies/sourced/settings/weights/"
    old = fields_of(client.get(page), "weight-minor")
    client.post(page, old | {"weight-minor": 7})
    client.post(page, old | {"weight-major": 9})
    study.refresh_from_db()
    assert (study.protocol.weights["minor"], study.protocol.weights["major"]) == (7, 9)


def test_new_rows_and_texts_of_several_lines_are_saved_as_a_browser_sends_them(study, admin):
    client = signed_in(admin)
    assert (
        client.post("/models/new/", fields_of(client.get("/models/new/"), "model") | {"model": "m"}).url == "/models/"
    )
    page = f"/studies/study/types/{study.error_types.first().pk}/"
    study.error_types.update(definition="From a file.\n")
    for definition in ("One.\r\nTwo.", "Three."):
        assert client.post(page, fields_of(client.get(page), "definition") | {"definition": definition}).url == SETTINGS


def test_an_old_account_page_gives_no_role_back(first, admin):
    client, page = signed_in(admin), f"/people/{first.pk}/"
    client.post(page, fields_of(client.get(page), "email") | {"is_researcher": "on"})
    old = fields_of(client.get(page), "email")
    client.post(page, {name: value for name, value in old.items() if name != "is_researcher"})
    client.post(page, old | {"name": "Renamed"})
    first.refresh_from_db()
    assert (first.name, first.roles) == ("Renamed", ["annotator"])


def test_the_last_reference_holds_while_it_is_reopened_and_practice_has_no_second_try(admin, first):
    study = make_study(require_practice=True, gate="mark")
    reference = set_practice(study, admin, "two", "Zed")
    reopen_tasks(study, study.tasks.filter(pk=reference.pk), None)
    add_members(study, [first], None)
    practice = study.tasks.get(purpose="practice")
    annotate(practice)
    assert first.raters.get().qualification == "failed"

    page = signed_in(admin).post("/studies/study/tasks/", {"action": "reopen", "task": practice.pk}, follow=True)
    assert "Practice cannot be reopened" in page.text and study.tasks.done().filter(pk=practice.pk).exists()


@pytest.fixture
def out_for_validation(first, second):
    """One validator has both people's marks on alpha's summary, and the first person's alone on beta's."""
    study = make_study(books=["one"], people=[first, second])
    for task in assign(study, first, "one"):
        annotate(task, note(task, "Zed"))
    alpha, beta = assign(study, second, "one")
    annotate(alpha, note(alpha, "lamp"))
    annotate(beta)
    add_members(study, [make_user("validator")], None)
    apply_plan(study, ValidationDesign(), None)
    return study


@pytest.mark.parametrize("is_opened", [False, True])
def test_excluded_marks_are_taken_back_from_validators(out_for_validation, first, second, is_opened):
    study = out_for_validation
    for task in study.tasks.filter(kind="validate") if is_opened else []:
        Desk(task).page_data()
    exclude_person(first.raters.get(), "Rushed", None)
    task = study.tasks.unfinished().get()
    assert len(Desk(task).page_data()["asked"]) == 1
    validate(task)
    assert totals_by_kind(study)[-1][:3] == ("validate", 1, 1)

    assert b"coverage" not in exported(study, "report")

    restore_person(first.raters.get(), None)
    assert totals_by_kind(study)[-1].unassigned == 2
    remove_member(second.raters.get(), None)
    assert apply_plan(study, ValidationDesign(), None) == 2


def test_an_answer_that_was_begun_on_an_excluded_mark_is_kept(out_for_validation, first):
    task = out_for_validation.tasks.get(kind="validate", summary__system__name="beta-system")
    desk = Desk(task)
    (item,) = desk.page_data()["asked"]
    desk.save(item["key"], {"verdict": "agree", "reasons": [], "comment": "My words."})
    exclude_person(first.raters.get(), "Rushed", None)
    assert desk.submit().status_code == 200
    assert task.validations.get().comment == "My words."


def test_a_comment_to_a_removed_person_claims_no_delivery(task, admin):
    annotate(task)
    remove_member(task.rater, None)
    page = signed_in(admin).post(f"/studies/study/tasks/{task.pk}/", {"text": "Thanks."}, follow=True)
    assert "will not see it" in page.text


def test_sharing_out_again_puts_unopened_books_into_the_pool(study, admin):
    apply_plan(study, AnnotationDesign(), None)
    Desk(study.tasks.first()).page_data()
    client = signed_in(admin)
    fields = {"per_summary": 1, "double_share": 0, "grouping": "together", "rebalance": "on", "pool": "on"}
    assert client.post("/studies/study/assign/", fields).context["pooled"] == 2
    assert "put there too: 2" in client.post("/studies/study/assign/", fields | {"apply": "pool"}, follow=True).text
    assert (study.tasks.count(), totals_by_kind(study)[0].pooled) == (2, 2)
