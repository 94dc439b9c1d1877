"""From a spreadsheet to a link for annotators."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.assignment.plans import apply_plan
from annotation.assignment.pool import open_pool
from annotation.assignment.sample import current_sample
from annotation.models import Crowd, Study
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.designs import annotation_design
from annotation.planning.reviewing import ComparisonDesign
from annotation.studies.setup import draft_study, set_status
from plothole.accounts.models import User
from plothole.sample import add_sample_once
from tests.builders import enter, import_files, make_study, make_user, signed_in

SUMMARY = "The keeper walks along the shore until it is dark. " * 82  # half an hour's reading
TOKEN = {"csrfmiddlewaretoken": "a" * 64}


@pytest.fixture
def founder(db):
    return signed_in(make_user("founder", "admin", "researcher", "annotator"))


def spreadsheet(books=3, systems=("old", "new")):
    rows = [f"book-{number},{system},{SUMMARY}" for number in range(books) for system in systems]
    return SimpleUploadedFile("summaries.csv", "\n".join(["book,system,summary", *rows]).encode())


def draft(books=20, systems=("old", "new")):
    keys = [f"book-{number}" for number in range(books)]
    return make_study(books=keys, systems=systems, text=SUMMARY, status="draft")


def in_the_pool(study):
    return sum(study.pool_entries.values_list("wanted", flat=True))


def test_four_screens_lead_from_a_spreadsheet_to_a_working_link(founder):
    fields = {"name": "Prompts", "protocol": "coherence", "uploads": spreadsheet()}
    preview = founder.post("/studies/new/", fields, follow=True)
    study = Study.objects.get()
    assert "Ready to import 6 summaries" in preview.text
    assert not study.summaries.exists()

    form = preview.context["form"]
    confirmed = {"kept": form["kept"].value(), "confirm": form.fingerprint()}
    start = founder.post("/studies/prompts/import/", confirmed, follow=True)
    assert start.redirect_chain == [("/studies/prompts/start/", 302)]
    assert "4.0 hours" in start.text

    link = founder.post("/studies/prompts/start/", {"crowd": ""}, follow=True)
    crowd = Crowd.objects.get()
    assert crowd.get_absolute_url() in link.text
    worker = enter(crowd, "student1").client
    assert worker.post("/work/").url.startswith("/tasks/")


def test_a_bad_spreadsheet_says_why_and_keeps_the_study(founder):
    file = SimpleUploadedFile("wrong.csv", b"colour,size\nred,2\n")
    page = founder.post("/studies/new/", {"name": "Facts", "protocol": "faithfulness", "uploads": file}, follow=True)
    assert "wrong.csv" in str(page.context["form"].errors)
    assert Study.objects.get().protocol.name == "faithfulness"


def test_uploaded_files_open_for_their_owner_alone(founder):
    address = founder.post("/studies/new/", {"name": "Mine", "uploads": spreadsheet()}).url
    assert "Ready to import" not in signed_in(make_user("other", "researcher")).get(address).text


def test_a_budget_draws_a_sample_that_it_can_pay_for(founder):
    study = draft()
    page = founder.post("/studies/study/start/", {"crowd": "", "hours": 12}, follow=True)
    assert len(current_sample(study).books) == 10
    assert in_the_pool(study) == 24
    assert "10 of the 20 books" in page.text


def test_a_budget_that_covers_everything_draws_no_sample(founder):
    study = draft()
    founder.post("/studies/study/start/", {"crowd": "", "hours": 24})
    assert (current_sample(study), in_the_pool(study)) == (None, 48)


@pytest.mark.parametrize(
    "fields",
    [
        {"crowd": "", "hours": 1},
        {"crowd": "", "people": "ana"},
        {"team": "", "people": ""},
        {"team": "", "people": "ana, ben"},
        {"team": "", "people": "ana\ngone", "hours": 5},
        {"team": "", "people": "ana\nben", "hours": 1},
    ],
)
def test_a_refusal_changes_nothing(founder, fields):
    study = draft()
    User.objects.create(username="gone", is_annotator=True, is_active=False)
    assert founder.post("/studies/study/start/", fields).context["form"].errors
    study.refresh_from_db()
    assert (study.status, annotation_design(study), User.objects.count()) == ("draft", None, 2)
    assert not Crowd.objects.exists()


@pytest.mark.parametrize(("people", "tasks"), [("ana", 40), ("ana\nben", 48)])
def test_only_several_people_read_some_summaries_twice(founder, people, tasks):
    study = draft()
    page = founder.post("/studies/study/start/", {"team": "", "people": people})
    assert len(re.findall("/join/", page.text)) == len(people.split())
    assert in_the_pool(study) == tasks
    signed_in(User.objects.get(username="ana")).post("/tasks/draw/", {"study": "study"})
    assert study.tasks.count() == 2


def test_a_reload_shows_the_same_links_and_does_not_open_the_study_again(founder):
    study = draft()
    fields = {"team": "", "people": "ana\nben", "hours": 12} | TOKEN
    link = re.search(r"/join/\w+/", founder.post("/studies/study/start/", fields).text)[0]
    study.refresh_from_db()
    set_status(study, "closed", None)
    assert link in founder.post("/studies/study/start/", fields).text
    assert Study.objects.get().status == "closed"


def test_a_later_link_keeps_the_plan_and_refuses_a_new_budget(founder, first, second):
    study = make_study(people=[first, second])
    apply_plan(study, AnnotationDesign(per_summary=2), None)
    assert "already has a plan" in founder.post("/studies/study/start/", {"crowd": "", "hours": 5}).text
    founder.post("/studies/study/start/", {"crowd": ""})
    assert annotation_design(study).per_summary == 2
    assert study.tasks.unfinished().count() == 8


def test_a_new_link_lets_in_enough_workers_and_gives_each_a_whole_book(founder):
    draft(books=110, systems=("a", "b", "c"))
    founder.post("/studies/study/start/", {"crowd": ""})
    assert Crowd.objects.values_list("tasks_each", "most_workers").get() == (3, 264)
    Crowd.objects.update(tasks_each=6, most_workers=10)
    founder.post("/studies/study/start/", {"crowd": ""})
    assert Crowd.objects.values_list("tasks_each", "most_workers").get() == (6, 10)


@pytest.mark.parametrize(
    ("name", "slug"),
    [("번역 품질 연구", "beonyeog-pumjil-yeongu"), ("Études 2", "etudes-2"), ("?!", "study"), ("New", "new-2")],
)
def test_a_slug_is_the_name_in_latin_letters(db, name, slug):
    assert draft_study(name).slug == slug


def test_an_admin_can_annotate_alone_within_a_budget(founder):
    study = draft()
    home = founder.post("/studies/study/start/", {"myself": "", "hours": 6}, follow=True)
    assert "Take a task from Study" in home.text
    assert in_the_pool(study) == 12


def test_a_link_for_planned_comparisons_adds_no_annotation(founder):
    study = draft()
    open_pool(study, ComparisonDesign("old", "new"), 60, None)
    founder.post("/studies/study/start/", {"crowd": ""})
    assert (study.pooled_kinds, Study.objects.get().status) == ({"compare"}, "open")
    enter(Crowd.objects.get(), "student1").client.post("/work/")
    assert study.tasks.get().kind == "compare"


def test_imported_readings_take_nothing_from_the_budget(founder):
    study = draft(books=10)
    read = study.summaries.values_list("book__key", "system__name")
    rows = [{"book": book, "system": system, "rater": "r", "failed_sentences": []} for book, system in read]
    import_files(study, {"readings.json": rows})
    assert "2.0 hours" in founder.get("/studies/study/start/").text
    founder.post("/studies/study/start/", {"crowd": "", "hours": 4})
    assert current_sample(study) is None


def test_a_worker_is_asked_for_whole_books_only(founder):
    draft()
    founder.post("/studies/study/start/", {"crowd": ""})
    Crowd.objects.update(tasks_each=3)
    assert "You will do 2 tasks" in enter(Crowd.objects.get(), "student1").client.get("/work/").text


def test_a_team_with_several_languages_gets_no_pool_and_is_led_to_the_grid(founder):
    study = make_study(books=(), status="draft")
    rows = [{"book": code, "system": "a", "summary": SUMMARY, "language": code} for code in ("cs", "ja")]
    import_files(study, {"rows.json": rows})
    assert "/join/" in founder.post("/studies/study/start/", {"team": "", "people": "ana\nben"}).text
    assert (study.pooled_kinds, Study.objects.get().status) == (set(), "open")
    assert founder.get("/studies/study/").context["steps"][0].route == "study-grid"


def test_ones_own_study_comes_before_the_samples_tasks(founder):
    add_sample_once()
    draft()
    home = founder.post("/studies/study/start/", {"myself": ""}, follow=True).text
    assert re.findall(r'primary"[^>]*>([^<]+)', home) == ["Take a task from Study"]


def test_the_crowd_page_turns_the_pay_rate_into_a_reward(founder):
    draft()
    Study.objects.update(pay_rate=15)
    page = founder.post("/studies/study/start/", {"crowd": ""}, follow=True)
    assert "<strong>$15.00</strong> for each worker" in page.text


def test_the_crowd_page_counts_the_summaries_of_a_book_and_not_the_systems(founder):
    study = draft(books=1)
    import_files(study, {"more.json": [{"book": "other", "system": "third", "summary": SUMMARY}]})
    founder.post("/studies/study/start/", {"crowd": ""})
    Crowd.objects.update(tasks_each=3)
    page = founder.get("/studies/study/people/crowd/")
    assert "gets all 2 summaries of a book, and so will finish after 2 tasks" in page.text
