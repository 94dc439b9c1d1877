"""Every results page of the large study after one more submission: how soon it answers, and how soon it is current."""

import re
import time
from functools import partial

from annotation.models import Study, Task
from benchmarks.common import seconds
from benchmarks.large_changes import Typist
from benchmarks.live_study import LARGE, analyze, make_live_study
from benchmarks.moved import add_members
from benchmarks.release import IS_RELEASE, Figures, beside_release
from benchmarks.servers import Browser, Plothole
from tests.builders import annotate, import_files, make_user, note, session_of

FIGURES = ("systems", "texts", "types", "precision", "agreement", "preferences", *([] if IS_RELEASE else ["coverage"]))
LISTS = ("annotations", "disagreements", "summaries", "verdicts", "choices", "two-judges")
PATHS = ("headline", *(f"results/{page}" for page in FIGURES), *LISTS)
SPARE_TASKS = 200
POLL_SECONDS = 0.1


def main() -> None:
    beside_release(measure)


def measure() -> Figures:
    study = make_live_study(LARGE)
    typed_in, *to_submit = _give_tasks(study)
    analyze()
    server = Plothole()
    server.start()
    try:
        reader = Reader(server)
        figures = {"headline, first visit after a restart": reader.visit("headline")[0]}
        for path in PATHS:
            reader.visit(path)
            _submit(to_submit.pop())
            answers, is_current = reader.visit(path)
            figures[f"{path} answers"] = answers
            if path not in LISTS:  # which are always current
                figures[f"{path} is current"] = is_current
        typist = Typist(server, [typed_in, *to_submit])
        taken = typist.work_during(partial(reader.visit, "results/agreement"))
        figures["The slowest save while Agreement is calculated"] = taken["the slowest save"]
        figures["Resident memory, all processes [MiB]"] = server.megabytes()
    finally:
        server.stop()
    return figures


class Reader:
    def __init__(self, server: Plothole) -> None:
        self.session = session_of(make_user("researcher", "researcher"))
        self.browser = Browser(server.port, plothole_session=self.session)

    def visit(self, path: str) -> tuple[float, float]:
        """The seconds until the page answers, and until it has updated itself."""
        address = f"/studies/study/{path}/"
        began = time.perf_counter()
        page = self.browser.send(address).decode()
        answers = time.perf_counter() - began
        waiting = re.search(r'"Opened-At": "(.+?)"', page)
        return answers, answers + (seconds(partial(self._wait, address, waiting[1])) if waiting else 0)

    def _wait(self, address: str, opened_at: str) -> None:
        """As the page does, but more often."""
        headers = {"Cookie": f"plothole_session={self.session}", "Opened-At": opened_at}
        status = 204
        while status == 204:
            time.sleep(POLL_SECONDS)
            self.browser.connection.request("GET", address, headers=headers)
            response = self.browser.connection.getresponse()
            response.read()
            status = response.status
        assert status == 200


def _give_tasks(study: Study) -> list[Task]:
    """To a third reader. The first is on a short summary, for typing."""
    import_files(study, {"system0.json": {"spare": "Ana keeps the lamp."}})
    person = make_user("third-reader")
    add_members(study, [person], None)
    rater = study.raters.get(user=person)
    summaries = study.summaries.order_by("-pk")[:SPARE_TASKS]
    return Task.objects.bulk_create(Task(study=study, rater=rater, summary=summary) for summary in summaries)


def _submit(task: Task) -> None:
    start, end = task.summary.sentences[0]
    annotate(task, note(task, task.summary.text[start:end]))
