"""Plothole and its two peers behind one interface, each on its default server, on loopback, with telemetry off."""

import http.client
import io
import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import psutil
from django.conf import settings
from django.core.management import call_command

from annotation.assignment.plans import apply_plan
from benchmarks.common import seconds
from benchmarks.moved import AnnotationDesign
from tests.builders import make_study, make_user, session_of
from tests.processes import free_port, wait_until

PEERS = Path(__file__).parents[1] / ".cache" / "peers"
PEOPLE = 20


class Browser:
    """One kept-alive connection with its cookies."""

    def __init__(self, port: int, **cookies: str) -> None:
        self.connection, self.cookies = http.client.HTTPConnection("127.0.0.1", port, timeout=900), cookies

    def send(self, path: str, body: object = None, *, form: bool = False, method: str = "") -> bytes:
        token = self.cookies.get("plothole_csrf") or self.cookies.get("csrftoken", "")
        headers = {
            "Cookie": "; ".join(map("=".join, self.cookies.items())),
            "X-CSRFToken": token,
            "Accept-Encoding": "gzip",
        }
        if body is not None:
            headers["Content-Type"] = "application/x-www-form-urlencoded" if form else "application/json"
        data = None if body is None else (urlencode(body) if form else json.dumps(body)).encode()
        self.connection.request(method or ("GET" if body is None else "POST"), path, data, headers)
        response = self.connection.getresponse()
        content = response.read()
        assert response.status < 400, (path, response.status, content[:300])
        self.cookies.update(
            cookie.partition(";")[0].split("=", 1) for cookie in response.headers.get_all("Set-Cookie", [])
        )
        return content


class Server:
    name: str
    first_page: str
    selectable: str  # true in the browser once the text can be marked

    def __init__(self) -> None:
        self.port, self.folder = free_port(), settings.HOME / self.name.replace(" ", "-")
        self.folder.mkdir(exist_ok=True)
        self.environment: dict[str, str] = {}

    def command(self) -> list[object]:
        raise NotImplementedError

    def start(self) -> None:
        """Returns when the first page has been served."""
        environment = {k: v for k, v in os.environ.items() if k not in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL")}
        with (self.folder / "log").open("a") as log:
            command = list(map(str, self.command()))
            self.process = psutil.Popen(
                command, cwd=self.folder, env=environment | self.environment, stdout=log, stderr=log
            )
        wait_until(self._answers, 300)

    def stop(self) -> None:
        for process in [*self.process.children(recursive=True), self.process]:
            process.kill()
        self.process.wait()

    def megabytes(self) -> float:
        return sum(p.memory_info().rss for p in [self.process, *self.process.children(recursive=True)]) / 2**20

    def _answers(self) -> bool:
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with suppress(OSError):
            return bool(Browser(self.port).send(self.first_page))
        return False


class Plothole(Server):
    name, first_page = "Plothole", "/sign-in/"
    selectable = "() => document.getElementById('save-state')?.textContent"

    def __init__(self) -> None:
        super().__init__()
        self.environment = {"DATABASE_URL": os.environ.get("DATABASE_URL", "")}

    def command(self) -> list[object]:
        return [sys.executable, "-m", "plothole", "serve", "--port", self.port]

    def load(self, summaries: dict[str, str]) -> None:
        """More may be loaded later."""
        if not hasattr(self, "study"):
            self.users = [make_user(f"person{n}") for n in range(PEOPLE)]
            self.study = make_study(books=(), people=self.users)
        (self.folder / "system.json").write_text(json.dumps(summaries))
        call_command("add_summaries", self.folder / "system.json", stdout=io.StringIO())
        apply_plan(self.study, AnnotationDesign(), None)
        self.type_id = self.study.error_types.first().pk

    def sign_in(self, person: int) -> Browser:
        browser = Browser(self.port, plothole_session=session_of(self.users[person]), plothole_csrf="t" * 32)
        tasks = self.study.tasks.filter(rater__user=self.users[person], status="assigned").select_related("summary")
        browser.tasks = [(task.get_absolute_url(), task.summary.text) for task in tasks[:100]]
        return browser

    def page(self, browser: Browser, number: int) -> str:
        return browser.tasks[number][0]

    def open(self, browser: Browser, number: int) -> None:
        browser.send(self.page(browser, number))

    def save(self, browser: Browser, number: int) -> None:
        address, text = browser.tasks[number // 8]
        span = {"start": number, "end": number + 9, "quote": text[number : number + 9]}
        change = {"value": {"spans": [span], "question": "Who is this?", "types": [self.type_id]}, "clock": {"tab": 1}}
        assert b'"problems": {}' in browser.send(f"{address}save/", {"changes": {f"note:{number}": change}})


def install(package: str, version: str) -> Path:
    folder = PEERS / package
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", f"{package}=={version}"], check=True)
        (folder / "installed").touch()
    return folder / "bin"


class Potato(Server):
    name, first_page = "Potato", "/"
    selectable = "() => window.spanManager?.isInitialized && document.getElementById('text-content')?.offsetParent"

    def __init__(self) -> None:
        super().__init__()
        self.programs = install("potato-annotation", "2.12.*")
        scheme = {"annotation_type": "span", "name": "confusion", "description": "Mark", "labels": ["salience"]}
        config = {
            "annotation_task_name": "bench",
            "task_dir": ".",
            "output_annotation_dir": "out",
            "data_files": ["d.jsonl"],
        }
        config |= {"item_properties": {"id_key": "id", "text_key": "text"}, "annotation_schemes": [scheme]}
        config |= {"user_config": {"allow_all_users": True}, "require_password": False, "max_annotations_per_user": 500}
        (self.folder / "config.yaml").write_text(json.dumps(config))
        self._write({"first": "One sentence."})

    def command(self) -> list[object]:
        return [self.programs / "potato", "start", "config.yaml", "-p", self.port, "--host", "127.0.0.1"]

    def load(self, summaries: dict[str, str]) -> None:
        """It reads its data at start-up."""
        self.stop()
        self._write(summaries)
        self.start()

    def sign_in(self, person: int) -> Browser:
        browser = Browser(self.port)
        browser.send("/auth", {"email": f"person{person}", "pass": "x", "action": "login"}, form=True)
        browser.send("/annotate")
        return browser

    def page(self, browser: Browser, number: int) -> str:
        return "/annotate"

    def open(self, browser: Browser, number: int) -> None:
        browser.send("/annotate")

    def save(self, browser: Browser, number: int) -> None:
        """As for Plothole: a new span each time, eight to a summary. Everyone is assigned the first 500 books."""
        span = {"schema": "confusion", "name": "salience", "start": number, "end": number + 9, "value": "x" * 9}
        body = {"instance_id": f"book{number // 8}", "annotations": {}, "span_annotations": [span]}
        reply = browser.send("/updateinstance", body)
        assert b'"success"' in reply, reply

    def _write(self, summaries: dict[str, str]) -> None:
        lines = (json.dumps({"id": book, "text": text}) for book, text in summaries.items())
        (self.folder / "d.jsonl").write_text("\n".join(lines))


class LabelStudio(Server):
    name, first_page = "Label Studio", "/user/login/"
    selectable = "() => document.querySelector('.lsf-htx-richtext')?.textContent.length > 100"
    CONFIG = '<View><Labels name="l" toName="t"><Label value="salience"/></Labels><Text name="t" value="$text"/></View>'
    ACCOUNT = {"email": "person@example.org", "password": "a long passphrase"}

    def __init__(self) -> None:
        super().__init__()
        self.programs = install("label-studio", "1.23.*")
        self.environment = {
            "COLLECT_ANALYTICS": "0",
            "LATEST_VERSION_CHECK": "0",
            "SENTRY_DSN": "",
            "FRONTEND_SENTRY_DSN": "",
        }
        self.environment |= {"LABEL_STUDIO_BASE_DATA_DIR": str(self.folder), "XDG_CONFIG_HOME": str(self.folder)}

    def command(self) -> list[object]:
        account = "--username", self.ACCOUNT["email"], "--password", self.ACCOUNT["password"]
        return [
            self.programs / "label-studio",
            "start",
            "--no-browser",
            "--internal-host",
            "127.0.0.1",
            "--port",
            self.port,
            *account,
        ]

    def load(self, summaries: dict[str, str]) -> float:
        browser = self.sign_in(0)
        self.project = json.loads(browser.send("/api/projects/", {"title": "bench", "label_config": self.CONFIG}))["id"]
        tasks = [{"book": book, "text": text} for book, text in summaries.items()]
        return seconds(lambda: browser.send(f"/api/projects/{self.project}/import", tasks))

    def sign_in(self, person: int) -> Browser:
        browser = Browser(self.port)
        token = re.search(rb'name="csrfmiddlewaretoken" value="(\w+)"', browser.send(self.first_page))[1]
        browser.send(self.first_page, self.ACCOUNT | {"csrfmiddlewaretoken": token}, form=True)
        browser.first_task = person * 100 + 1
        return browser

    def page(self, browser: Browser, number: int) -> str:
        return f"/projects/{self.project}/data?task={browser.first_task + number}"

    def open(self, browser: Browser, number: int) -> None:
        browser.send(f"/api/tasks/{browser.first_task + number}?project={self.project}")

    def save(self, browser: Browser, number: int) -> None:
        region = {
            "from_name": "l",
            "to_name": "t",
            "type": "labels",
            "value": {"start": 0, "end": 9, "labels": ["salience"]},
        }
        browser.send(f"/api/tasks/{browser.first_task + number % 100}/annotations/", {"result": [region]})
