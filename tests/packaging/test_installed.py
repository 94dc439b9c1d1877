"""Installed away from the checkout, by both routes that the README gives."""

import shutil
import subprocess
import sys
import sysconfig
import urllib.request
from pathlib import Path

import pytest

from tests.processes import Installation

pytestmark = pytest.mark.once
ROOT = Path(__file__).parents[2]


def call(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


def built_wheel(folder):
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    ignored = shutil.ignore_patterns(".venv", ".git", ".cache", ".*_cache", "__pycache__", "node_modules")
    shutil.copytree(ROOT, folder, ignore=ignored)
    for arguments in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
        call("git", *arguments.split(), cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_it_serves_its_pages_and_finds_its_prompts(source, tmp_path, model):
    environment = tmp_path / "environment"
    call(sys.executable, "-m", "venv", "--without-pip", environment)
    call(sys.executable, "-m", "pip", "--python", environment, "install", "--no-deps", source(tmp_path / "source"))
    # The dependencies are borrowed from this environment. Its link to the checkout is not followed.
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(environment) in call(environment / "bin/python", "-c", "import plothole; print(plothole)", cwd=tmp_path)

    with Installation(tmp_path / "home", command=[environment / "bin/plothole"], PATH="") as installed:
        installed.serve("--demo")
        assert len(installed.links) == 2
        pages = {installed.links[1]: "sample-annotator", f"{installed.url}/health/": "ok"}
        static = {
            "css/site.css": "--accent",
            "js/desk/annotate/editor.js": "Passage",
            "django_htmx/htmx-2.min.js": "htmx",
        }
        for address, expected in (
            pages | {f"{installed.url}/static/{path}": text for path, text in static.items()}
        ).items():
            assert expected in urllib.request.urlopen(address).read().decode()
        for path, korean in (("/sign-in/", "로그인"), ("/words.js", r"\uc800\uc7a5")):  # with no gettext on the PATH
            request = urllib.request.Request(installed.url + path, headers={"Accept-Language": "ko"})
            assert korean in urllib.request.urlopen(request).read().decode()
        with_model = "--system", "s", "--provider", "openai", "--model", "m", "--base-url", model.url
        installed.run("summarize", "the-salt-clock", "--method", "hierarchical", *with_model)
        installed.run("judge", *with_model)
