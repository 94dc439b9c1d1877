"""A large study's pages show their last results, marked, until the background has newer ones."""

import os
import random
import re
import time
from functools import partial

import psutil
import pytest
from django.utils import timezone

from annotation.models import Annotation, Rater, Task
from annotation.review.exclusion import exclude_person, exclude_tasks, restore_tasks
from scoring.analysis.loading import load_readings
from scoring.judge.calibration import calibrate
from scoring.judge.managing import delete_judge, hide_judge
from scoring.results import background, caching, visits
from scoring.results.background import Background, Job
from scoring.results.pages import PAGES
from summarization.text import tokens
from summarization.text.sentences import sentences_under
from tests.builders import annotate, assign, make_study, make_user, note, read_csv, signed_in
from tests.processes import wait_until
from tests.scoring.judged import add_judge, label, like_people, read_by_people
from tests.scoring.test_report_cards import noisy

pytestmark = pytest.mark.django_db

TYPES = "/studies/study/results/types/"
EARLIER, NONE_YET = "These results are from", "Results are being calculated"


class ByHand(dict):
    """A background that works when the test says so."""

    has = dict.__contains__
    add = dict.setdefault

    def work(self):
        for key in list(self):
            job = self.pop(key)
            job.on_success(job.work())


@pytest.fixture
def jobs(monkeypatch):
    """Every study is large."""
    caching.forget_all()
    monkeypatch.setattr(visits, "SMALL_STUDY", -1)
    monkeypatch.setattr(visits, "_background", ByHand())
    return visits._background


@pytest.fixture
def live(db):
    study = read_by_people(books=4)
    add_judge(study, "the-judge", like_people, books=range(4))
    return study


@pytest.fixture
def client(researcher):
    return signed_in(researcher)


def read_once_more(study, name="newcomer"):
    label(study, name, lambda *_: [0], [0])


def settled(client, jobs, path=TYPES):
    client.get(path)
    jobs.work()
    return client.get(path)


def ask_again(client, page):
    (opened_at,) = re.findall(r'"Opened-At": "(.+?)"', page.text)
    return client.get(page.wsgi_request.get_full_path(), headers={"Opened-At": opened_at, "HX-Request": "true"})


def marks_by_people(page):
    return sum(row.values[-1] for row in page.context["figures"][0].rows if row.values[1] == "Annotators")


def test_a_small_study_is_simply_current(live, client):
    before = marks_by_people(client.get(TYPES))
    read_once_more(live)
    page = client.get(TYPES)
    assert marks_by_people(page) == before + 2
    assert "data-updates" not in page.text


@pytest.mark.parametrize("path", ["headline", *(f"results/{page}" for page in PAGES)])
def test_a_page_waits_then_shows_the_last_results_marked(live, client, jobs, path):
    path = f"/studies/study/{path}/"
    first = client.get(path)
    assert NONE_YET in first.text
    assert ask_again(client, first).status_code == 204
    jobs.work()
    assert "Updated." in ask_again(client, first).text
    assert "data-updates" not in client.get(path).text

    read_once_more(live)
    pages = [client.get(path) for _ in range(3)]
    assert all(EARLIER in page.text for page in pages)
    assert len(jobs) == 1


def test_lengths_are_in_tokens_once_the_tokenizer_has_arrived(live, client, jobs, tokenizer, monkeypatch):
    def unavailable(*arguments, **options):
        raise FileNotFoundError

    lengths = "/studies/study/results/texts/"
    with monkeypatch.context() as patch:
        patch.setattr(tokens, "_failed", set())
        patch.setattr(tokens, "_load", unavailable)
        patch.setattr(tokens, "_folder_with_the_file", unavailable)
        before = settled(client, jobs, lengths).context["figures"][0]
    after = settled(client, jobs, lengths).context["figures"][0]
    assert "length in words" in before.reading
    assert "cl100k_base tokens" in after.reading


def test_the_wait_ends_though_the_study_keeps_changing(live, client, jobs):
    before = marks_by_people(settled(client, jobs))
    read_once_more(live)
    page = client.get(TYPES)
    assert marks_by_people(page) == before
    jobs.work()
    read_once_more(live, "later")
    updated = ask_again(client, page)
    assert (marks_by_people(updated), "data-updates" in updated.text, jobs) == (before + 2, False, {})
    assert EARLIER in client.get(TYPES).text


def test_a_server_with_older_results_does_not_end_the_wait(live, client, jobs):
    settled(client, jobs)
    read_once_more(live)
    page = client.get(TYPES)
    jobs.clear()  # as on a server that the first visit did not reach
    assert ask_again(client, page).status_code == 204
    jobs.work()
    assert ask_again(client, page).status_code == 200


def test_downloads_and_lists_are_current_meanwhile(live, client, jobs):
    def counts():
        table = read_csv(client.get(f"{TYPES}error-types-by-system.csv").content)
        cases = client.get("/studies/study/disagreements/").context["page"].paginator.count
        return sum(int(row["Annotations"]) for row in table), cases

    marks, cases = counts()
    settled(client, jobs)
    label(live, "newcomer", lambda *_: [9], [0])
    assert EARLIER in client.get(TYPES).text
    assert counts()[0] == marks + 2
    assert counts()[1] > cases


def test_a_change_that_is_undone_does_not_pass_for_current(live, client, jobs):
    before = marks_by_people(settled(client, jobs))
    task = live.tasks.filter(rater__name="reader").first()
    live.tasks.filter(pk=task.pk).update(status=Task.Status.STARTED, submitted_at=timezone.now())
    assert EARLIER in client.get(TYPES).text
    jobs.work()
    live.tasks.filter(pk=task.pk).update(status=Task.Status.SUBMITTED)
    assert EARLIER in client.get(TYPES).text
    assert marks_by_people(settled(client, jobs)) == before


TAKEN_BACK = {
    "hidden judge": lambda study: hide_judge(study.judges.get(), None, hidden=True),
    "deleted judge": lambda study: delete_judge(study.judges.get(), None),
    "renamed rater": lambda study: study.raters.filter(name="reader").update(name="annotator-9"),
    "excluded person": lambda study: exclude_person(study.raters.get(name="reader"), "Withdrew consent.", None),
    "renamed system": lambda study: study.systems.filter(name="beta-system").update(name="other"),
    "renamed type": lambda study: study.error_types.filter(name="salience").update(name="other"),
}


@pytest.mark.parametrize("change", TAKEN_BACK)
def test_earlier_results_never_show_what_was_taken_back(live, client, jobs, change):
    settled(client, jobs)
    TAKEN_BACK[change](live)
    page = client.get(TYPES)
    assert NONE_YET in page.text
    assert "figures" not in page.context


def test_results_that_were_under_way_do_not_show_a_judge_hidden_since(live, client, jobs):
    page = client.get(TYPES)
    jobs.work()
    hide_judge(live.judges.get(), None, hidden=True)
    assert ask_again(client, page).status_code == 204
    jobs.work()
    assert "the-judge" not in ask_again(client, page).text


def test_another_filter_or_language_has_results_of_its_own(live, client, jobs):
    settled(client, jobs)
    assert "figures" not in client.get(TYPES, {"raters": "humans"}).context
    assert client.get(TYPES, {"raters": "nobody"}).status_code == 400
    korean = partial(client.get, TYPES, headers={"Accept-Language": "ko"})
    assert "figures" not in korean().context
    jobs.work()
    assert "Error types by system" not in korean().text
    assert "Error types by system" in client.get(TYPES).text


def test_another_studys_scores_are_only_for_those_who_may_see_it(live, client, jobs):
    other = read_by_people_elsewhere(live)
    path = "/studies/study/results/"
    settled(client, jobs, path)
    assert other.name in settled(client, jobs, path).text
    guest = make_user("guest")
    live.roles.create(user=guest, role="researcher")
    page = signed_in(guest).get(path)
    assert page.context["figures"]
    assert other.name not in page.text


def read_by_people_elsewhere(study):
    other = make_study("elsewhere", books=(), own_protocol=study.protocol.stored() | {"name": "Other"})
    other.systems.set(study.systems.all())
    label(other, "reader", lambda *_: [1], range(4))
    return other


def test_after_a_failure_the_page_works_its_results_out_itself(live, client, jobs):
    page = client.get(TYPES)
    jobs.popitem()[1].on_failure()
    assert marks_by_people(ask_again(client, page))
    read_once_more(live)
    assert EARLIER in client.get(TYPES).text


@pytest.mark.once
def test_the_background_outlives_a_job_that_fails_dies_or_hangs(monkeypatch):
    monkeypatch.setattr(background, "IDLE_SECONDS", 1)
    worker, outcomes = Background(), []

    def run(work):
        outcomes.clear()
        worker.add("key", Job(work, outcomes.append, lambda: outcomes.append("failed")))
        wait_until(lambda: not worker.has("key"))
        return outcomes[0]

    assert run(partial(int, "no number")) == "failed"
    assert run(partial(os._exit, 1)) == "failed"
    assert run(os.getpid) != os.getpid()
    with monkeypatch.context() as hurried:
        hurried.setattr(background, "LONGEST_JOB_SECONDS", 0.1)
        assert run(partial(time.sleep, 600)) == "failed"
    process = run(os.getpid)
    wait_until(lambda: not psutil.pid_exists(process))


def test_a_submission_costs_one_reading(study, first):
    tasks = assign(study, first, "one")
    annotate(tasks[0], note(tasks[0], "Zed"))
    (before,) = load_readings(study)
    annotate(tasks[1], note(tasks[1], "Ana"))
    kept, new = load_readings(study)
    assert kept is before
    assert new.flagged == {0}


def test_after_any_changes_what_is_kept_equals_the_rows(client):
    dice, study = random.Random(0), read_by_people()
    judge = add_judge(study, "j", noisy(0))
    label(study, "second", lambda book, _system: [book % 10], range(12))
    types = list(study.error_types.all())

    def some_task():
        tasks = study.tasks.filter(rater__source=Rater.Source.HUMAN).order_by("pk")
        return study.tasks.filter(pk=dice.choice(tasks).pk)

    def some_mark():
        return dice.choice(study.annotations.order_by("pk"))

    changes = [
        lambda: exclude_tasks(study, some_task(), "Careless.", None),
        lambda: restore_tasks(study, study.tasks.all(), None),
        lambda: some_task().update(status=Task.Status.STARTED),
        lambda: some_mark().types.set(dice.sample(types, 2)),
        lambda: some_mark().delete(),
        lambda: Annotation.objects.filter(pk=some_mark().pk).update(start=0, end=dice.randrange(1, 90)),
        lambda: calibrate(judge, None),
    ]
    for change in dice.sample(changes * 2, 2 * len(changes)):
        change()
        rows = study.annotations.in_results().order_by("pk").select_related("task__summary").prefetch_related("types")
        expected = [
            (
                mark.spans,
                sorted(sentences_under(mark.task.summary.sentences, mark.spans)),
                list(map(str, mark.types.all())),
            )
            for mark in rows
        ]
        marks = [mark for reading in load_readings(study) for mark in reading.marks]
        assert sorted((mark.spans, sorted(mark.sentences), mark.types) for mark in marks) == sorted(expected)
        shown = client.get(TYPES).context["figures"]
        assert [figure.rows for figure in shown] == [figure.rows for figure in PAGES["types"](study, {})]


def test_a_time_of_opening_that_cannot_be_is_ignored(live, client, jobs):
    assert NONE_YET in client.get(TYPES, headers={"Opened-At": "0001-01-01T00:00:00+23:00"}).text
    settled(client, jobs)
