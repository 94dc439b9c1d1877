"""What the server has acknowledged is never lost."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from django.db import connection

from annotation.assignment.plans import apply_plan
from annotation.models import Task
from annotation.planning.annotating import AnnotationDesign
from summarization.models import Run, Summary
from tests.builders import make_study, make_user, note, session_of
from tests.processes import Visitor, wait_until


def save(visitor, task, value, number, question=None):
    change = {"value": value | {"question": question or f"Question {number}?"}, "clock": {"tab": 1}}
    return visitor.request(f"{task.get_absolute_url()}save/", {"changes": {f"note:{number}": change}})


def test_fifty_annotators_an_import_and_a_judge_while_the_server_is_killed(site, model):
    study = make_study(
        books=[f"book{n}" for n in range(50)], people=[make_user(f"p{n}") for n in range(50)], systems=["s"]
    )
    apply_plan(study, AnnotationDesign(), None)
    tasks = list(study.tasks.select_related("rater__user", "summary"))
    desks = [(Visitor(site.port, session_of(task.rater.user)), task, note(task, "Zed")) for task in tasks]
    (site.home / "big.json").write_text(
        json.dumps({f"more{n}": "The keeper walks the shore. " * 180 for n in range(6000)})
    )
    model.delay, stop, statuses = 0.2, threading.Event(), []

    def annotate(desk):
        """Like the browser: a save is repeated until it is acknowledged."""
        acknowledged = 0
        while not stop.wait(0.2):
            status, _ = save(*desk, acknowledged)
            statuses.append(status)
            acknowledged += status == 200
        return acknowledged

    server, dice = site.serve("--no-worker"), random.Random(0)
    others = [
        site.start("add_summaries", "big.json"),  # 30 MB
        site.start("judge", "--system", "s", "--provider", "openai", "--model", "m", "--base-url", model.url),
    ]
    with ThreadPoolExecutor(50) as pool:
        counts = pool.map(annotate, desks)
        try:
            kills = 0
            while kills < 5 or any(process.poll() is None for process in others):
                target = statuses.count(200) + dice.randint(60, 200)
                wait_until(lambda target=target: statuses.count(200) > target, 120)
                site.kill(server)
                server, kills = site.serve("--no-worker"), kills + 1
        finally:
            stop.set()

    assert set(statuses) == {200, None}
    assert "locked" not in site.output
    assert [process.returncode for process in others] == [0, 0], site.output
    assert (Summary.objects.count(), Run.objects.get().status) == (6050, "done")
    for (visitor, task, _), acknowledged in zip(desks, counts, strict=True):
        task.refresh_from_db()
        assert visitor.request(f"{task.get_absolute_url()}submit/", {"revision": task.revision})[0] == 200
        questions = sorted(task.annotations.values_list("question", flat=True), key=lambda q: int(q[9:-1]))
        # The very last may have been stored with its acknowledgement lost.
        assert questions == [f"Question {n}?" for n in range(len(questions))]
        assert 0 < acknowledged <= len(questions) == task.revision <= acknowledged + 1


@pytest.mark.once
def test_a_full_disk_gives_an_error_and_leaves_the_data_whole(site, task, first):
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("This system cannot limit the files of a running process.")
    server = psutil.Process(site.serve("--no-worker").pid)
    visitor, value, count = Visitor(site.port, session_of(first)), note(task, "Zed"), 0
    # No file of the server's may grow past this, which is what a full disk looks like to it.
    server.rlimit(psutil.RLIMIT_FSIZE, (2_000_000, psutil.RLIM_INFINITY))
    while (reply := save(visitor, task, value, count, str(count) * 3000))[0] == 200:
        count += 1
        assert count < 900
    assert (reply[0], b"disk is full" in reply[1]) == (503, True)
    assert len(Task.objects.get(pk=task.pk).draft) == count
    assert connection.cursor().execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    assert save(visitor, task, value, count)[0] == 200
