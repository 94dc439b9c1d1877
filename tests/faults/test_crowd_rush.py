"""A study is posted, and its workers all come at once."""

import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import requests

from annotation.models import Worker
from annotation.planning.annotating import AnnotationDesign
from tests.builders import make_study, open_crowd
from tests.processes import wait_until

WORKERS = 200


class Browser:
    """Sends a request again until it is answered, as a person would."""

    def __init__(self, url):
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False

    def send(self, method, path, **options):
        for _ in range(300):
            try:
                reply = self.session.request(method, self.url + path, timeout=90, allow_redirects=False, **options)
                assert reply.status_code in (200, 302), (path, reply.status_code)
                return reply
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                time.sleep(0.2)
        raise TimeoutError(path)

    def post(self, path, **options):
        return self.send("POST", path, headers={"X-CSRFToken": self.session.cookies["plothole_csrf"]}, **options)

    def take_part(self, link, name):
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', self.send("GET", link).text)[1]
        fields = {"csrfmiddlewaretoken": token, "agree": "", "outside_id": name, "consent_version": 1}
        assert self.post(link, data=fields).headers["Location"] == "/work/"
        while (task := self.post("/work/").headers["Location"]).startswith("/tasks/"):
            self.send("GET", task)
            self.post(f"{task}submit/", json={"revision": 0, "nothing_confusing": True})
        return self.send("GET", "/work/").text


def test_every_summary_is_read_as_designed_though_the_server_is_killed(site):
    study = make_study(books=[f"book{n}" for n in range(100)])
    crowd = open_crowd(study, AnnotationDesign(2), tasks_each=2, most_workers=WORKERS, most_per_address=WORKERS)
    server = site.serve("--no-worker")
    with ThreadPoolExecutor(50) as pool:
        link = crowd.get_absolute_url()
        visits = [pool.submit(Browser(site.url).take_part, link, f"id{n}") for n in range(WORKERS)]
        wait_until(lambda: study.tasks.in_results().count() >= 30 or any(v.done() and v.exception() for v in visits))
        site.kill(server)
        site.serve("--no-worker")
        assert all(crowd.finished_code in visit.result() for visit in visits)

    assert Worker.objects.filter(outcome="finished").count() == Worker.objects.count() == WORKERS
    readers = Counter(study.tasks.in_results().values_list("rater", "summary__book"))
    assert list(readers.values()) == [2] * WORKERS and study.tasks.count() == 2 * WORKERS
    assert Counter(study.tasks.values_list("summary", flat=True)) == {one.pk: 2 for one in study.summaries}
