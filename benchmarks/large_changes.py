"""What a large plan, calibration or import does to the people who go on working in the study."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from annotation.models import Annotation, Rater, Study, Task, Validation
from benchmarks.common import seconds
from benchmarks.live_study import JUDGE, LARGE, analyze, make_live_study
from benchmarks.moved import ValidationDesign, add_members, save_design
from benchmarks.release import POSTGRESQL, SQLITE, Figures, beside_release
from benchmarks.servers import Browser, Plothole
from plothole.accounts.models import User
from plothole.exchange.uploads import keep
from tests.builders import import_files, make_user, note, session_of

IMPORTED_RATERS, MARKS_EACH = 18, 4  # on each summary of one system, which makes 72,000 annotations
SPARE_TASKS = 400
SAVE_INTERVAL, SUBMIT_INTERVAL = 0.05, 2  # seconds


def main() -> None:
    beside_release(measure, (SQLITE, POSTGRESQL))


def measure() -> Figures:
    study = make_live_study(LARGE)
    admin = make_user("admin", "admin", "researcher")
    own_tasks = _give_tasks(study, make_user("typist"))
    server = Plothole()
    server.start()
    figures = {}
    try:
        typist = Typist(server, own_tasks)
        for name, prepare in ACTIONS.items():
            path, fields = prepare(study, admin, server)
            analyze()
            browser = _browser(server, admin)
            taken = typist.work_during(partial(browser.send, path, fields, form=True))
            figures |= {f"{name}: {what}": value for what, value in taken.items()}
    finally:
        server.stop()
    calibrated = study.judges.get(grader__calibration__isnull=False)
    assert Validation.objects.filter(annotation__task__rater=calibrated).exists()
    imported = Annotation.objects.filter(task__rater__name__startswith="imported")
    assert imported.count() == LARGE * IMPORTED_RATERS * MARKS_EACH
    return figures


Post = tuple[str, dict[str, object]]


def _calibrate(study: Study, admin: User, server: Plothole) -> Post:
    return f"/studies/{study.slug}/judge/{study.judges.get(name=JUDGE).pk}/calibrate/", {}


def _calibrate_again(study: Study, admin: User, server: Plothole) -> Post:
    """None of the calibrated judge's marks has gone out yet, so the new fit replaces them and all are handed out."""
    calibrated = study.judges.get(grader__calibration__isnull=False)
    save_design(study, ValidationDesign(people=False, judges=[calibrated.pk]), ongoing=True)
    reading = study.tasks.filter(rater__source=Rater.Source.HUMAN, status=Task.Status.SUBMITTED).earliest("pk")
    study.tasks.filter(pk=reading.pk).update(exclusion=Task.Exclusion.TASK)
    return _calibrate(study, admin, server)


def _apply_plan(study: Study, admin: User, server: Plothole) -> Post:
    """To validate all of the people's annotations."""
    path = f"/studies/{study.slug}/assign/validation/"
    fields: dict[str, object] = {"people": "on", "share": 100, "validators": 1}
    preview = _browser(server, admin).send(path, fields, form=True).decode()
    (fingerprint,) = re.findall(r'name="apply" value="(\w+)"', preview)
    return path, fields | {"apply": fingerprint}


def _import(study: Study, admin: User, server: Plothole) -> Post:
    lines = ["book,system,rater,quote,question"]
    summaries = study.summaries.filter(system__name="system0").select_related("book")
    for summary in summaries:
        quote = re.findall(r"\w+", summary.text)[0]
        for number in range(IMPORTED_RATERS * MARKS_EACH):
            lines.append(f"{summary.book.key},system0,imported{number % IMPORTED_RATERS},{quote},Why {number}?")
    kept = keep([("large.csv", "\n".join(lines).encode())], admin)
    return "/import/", {"kept": kept, "study": study.slug, "confirm": ""}


ACTIONS = {
    "Calibrate": _calibrate,
    "Calibrate again, in an ongoing plan": _calibrate_again,
    "Apply a plan": _apply_plan,
    "Import 72,000 annotations": _import,
}


def _give_tasks(study: Study, person: User) -> list[Task]:
    """On short summaries of their own, which they will find clean."""
    import_files(study, {"spare.json": {f"spare{number}": "Ana keeps the lamp." for number in range(SPARE_TASKS)}})
    add_members(study, [person], None)
    rater = study.raters.get(user=person)
    summaries = study.summaries.filter(system__name="spare")
    return Task.objects.bulk_create(Task(study=study, rater=rater, summary=summary) for summary in summaries)


def _browser(server: Plothole, person: User) -> Browser:
    return Browser(server.port, plothole_session=session_of(person), plothole_csrf="t" * 32)


class Typist:
    """Saves one task again and again and, in another tab, submits the others."""

    def __init__(self, server: Plothole, tasks: list[Task]) -> None:
        self.task, *self.to_submit = tasks
        self.note = note(self.task, "Ana")
        self.saving = _browser(server, self.task.rater.user)
        self.submitting = _browser(server, self.task.rater.user)
        self.edits = 0
        self._save()
        self._submit()

    def work_during(self, action: Callable[[], object]) -> Figures:
        stop = threading.Event()
        with ThreadPoolExecutor() as pool:
            saves = pool.submit(_slowest, self._save, SAVE_INTERVAL, stop)
            submissions = pool.submit(_slowest, self._submit, SUBMIT_INTERVAL, stop)
            try:
                taken = seconds(action)
            finally:
                stop.set()
        return {"the slowest save": saves.result(), "the slowest submission": submissions.result(), "in all": taken}

    def _save(self) -> None:
        self.edits += 1
        change = {"value": self.note | {"question": f"Who is {self.edits}?"}, "clock": {"tab": self.edits}}
        self.saving.send(f"{self.task.get_absolute_url()}save/", {"changes": {"note:1": change}})

    def _submit(self) -> None:
        address = self.to_submit.pop().get_absolute_url()
        self.submitting.send(f"{address}submit/", {"revision": 0, "nothing_confusing": True})


def _slowest(request: Callable[[], None], interval: float, stop: threading.Event) -> float:
    """One that is turned away is sent again, as the desk does, and both tries count."""

    def until_it_works() -> None:
        for _try in range(10):
            with suppress(AssertionError):
                return request()
        raise AssertionError(f"{request} failed ten times.")

    slowest = 0.0
    while not stop.wait(interval):
        slowest = max(slowest, seconds(until_it_works))
    return slowest
