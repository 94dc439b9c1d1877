"""Record what a release stores and offers, for every later one to be held against.

In a checkout of the release: `python -m tests.release.record FOLDER`.
"""

import json
import math
import os
import sys
import tempfile
import zipfile
from dataclasses import asdict
from pathlib import Path

import django
from django.test.utils import setup_test_environment

from tests.model_server import ModelServer, error
from tests.processes import Installation, wait_until
from tests.release import interface, material


def main(target):
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as site:
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="plothole.settings")
        django.setup()
        setup_test_environment()
        from summarization.library import get_tokenizer
        from tests.release.studies import do_peoples_work

        material.write_files(site.home)
        site.kill(site.serve("--demo", "--no-worker"))
        site.run("add_books", "tale.txt", "fable.md", "ferry.txt")
        for command in material.IMPORTS:
            site.run(*command)
        state = do_peoples_work()
        with ModelServer(get_tokenizer().count) as model:
            state |= start_runs(site, model)
            state["python"] = material.use_python(model, site.home / "replies")
        state["figures"] = figures()
        state["progress"] = progress()
        keep(site, state, target)


def start_runs(site, model):
    from summarization.models import Batch, Book
    from summarization.tasks import enqueue
    from tests.builders import endpoint_of
    from tests.summarization.running import prepare

    for command in material.FINISHED:
        site.run(*command, *material.with_model(model))
    for command in material.HALF_FINISHED:
        model.script = [None] * material.CALLS_BEFORE_THE_STOP + [error(401)]
        site.run(*command, *material.with_model(model), succeeds=False)
    enqueue(prepare(endpoint_of(model), list(Book.objects.filter(key="tale")), name="queued"))

    model.batches.looks_needed = math.inf
    command = site.start(*material.WITH_A_BATCH_OUT, *material.with_model(model))
    wait_until(Batch.objects.exclude(remote_id="").exists)
    command.terminate()
    command.wait()
    batch = asdict(model.batches.all[-1])
    return {"model": model.url, "finished": material.FINISHED, "half_finished": material.HALF_FINISHED, "batch": batch}


def progress():
    """By study, the Overview's counts for each kind of task."""
    from annotation.assignment.progress import totals_by_kind
    from annotation.models import Study

    return {study.slug: [row._asdict() for row in totals_by_kind(study)] for study in Study.objects.all()}


def figures():
    """The address of each figure's CSV."""
    from annotation.models import Study
    from scoring.results.pages import PAGES

    addresses = []
    for study in Study.objects.all():
        for page, figures_of in PAGES.items():
            slugs = [figure.slug for figure in figures_of(study, {}) if figure.rows]
            addresses += [f"/studies/{study.slug}/results/{page}/{slug}.csv" for slug in slugs]
    return addresses


def keep(site, state, target):
    from django.db import connection

    from plothole.exchange.exports.table import TABLES

    exports = {}
    for slug in state["progress"]:
        exports[slug] = {table: site.export(table, "--study", slug) for table in TABLES}
    for shape, rater in (("authors_summaries", "humans"), ("authors_judge", "flagger"), ("authors_human", "reader")):
        printed = site.run("export", shape, "--system", "alpha", "--rater", rater, "--study", "main").stdout
        exports.setdefault("authors", {})[f"{shape} {rater}"] = json.loads(printed)

    target.mkdir(parents=True, exist_ok=True)
    site.run("backup", target / "backup.zip")
    for slug, name in (("main", "study"), ("crowd", "crowd"), ("korean", "korean"), ("sourced", "sourced")):
        site.run("export", "all", "--study", slug, "--output", target / f"{name}.zip")
    connection.cursor().execute("VACUUM")
    connection.close()
    with zipfile.ZipFile(target / "recorded.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("plothole.sqlite3", "secret_key"):
            archive.write(site.home / name, f"home/{name}")
        for reply in (site.home / "replies").iterdir():
            archive.write(reply, f"home/replies/{reply.name}")
        archive.writestr("state.json", json.dumps(state))
        archive.writestr("exports.json", json.dumps(exports))
        archive.writestr("commands.json", json.dumps(interface.commands()))
        archive.writestr("routes.json", json.dumps(interface.routes()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
