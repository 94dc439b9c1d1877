"""A damaged zip is refused, and the message says where the damage is."""

import json

import pytest

from scoring.judge.followers import at_threshold
from summarization.errors import Refused
from tests import builders
from tests.builders import make_study
from tests.plothole.crowd_study import run_command
from tests.plothole.round_trip import export_of, files_in, import_zip, slugs, zipped

pytestmark = pytest.mark.django_db
once = pytest.mark.once


REMOVED = object()


def edited(files, name, path, value):
    is_lines = name.endswith(".jsonl")
    content = list(map(json.loads, files[name].splitlines())) if is_lines else json.loads(files[name])
    parent = content
    for key in path[:-1]:
        parent = parent[key]
    if value is REMOVED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return zipped(files | {name: "\n".join(map(json.dumps, content)) if is_lines else json.dumps(content)})


DAMAGE = [
    ("study.json", ("slug",), "../up", "slug is up to 50"),
    ("study.json", ("split",), {"seed": 1, "dev_share": 0.5, "dev_below": float("nan")}, "“dev_below” has a value"),
    ("study.json", ("systems", 0, "settings", "chunk_size"), "large", "run: “chunk_size” has a value"),
    ("study.json", ("systems", 0, "settings", "api_key"), "secret", "“api_key” has a value"),
    ("study.json", ("systems", 0, "settings", "tokenizer"), REMOVED, "“tokenizer” is missing"),
    ("study.json", ("judges", 0, "mode"), "oracle", "“mode” has a value"),
    ("study.json", ("judges", 0, "name"), "nobody", "not among the judges"),
    ("study.json", ("raters", 0, "grader", "threshold"), None, "“grader” has a value"),
    ("study.json", ("raters", 1, "grader", "source"), "asker-at-0.9", "is listed earlier"),
    ("study.json", ("raters", 1, "grader", "calibration"), {"fits": [[0, 1, 1, 1]], "folds": {"a": 1}}, "“folds”"),
    ("study.json", ("raters", 1, "grader", "fitted_to"), {"part": "half"}, "“part” has a value"),
    ("prompts.json", ("judges", "asker"), "No {slot", "stray brace"),
    ("prompts.json", ("systems", "run"), {}, "“prompts.json” has a value"),
    ("history.jsonl", (0, "kind"), "gossip", "line 1: “gossip” is not a known kind"),
    ("history.jsonl", (0, "amount"), float("inf"), "“amount” has a value"),
    ("history.jsonl", (0, "amount"), -1, "“amount” has a value"),
    ("history.jsonl", (0, "rater"), "nobody", "no rater “nobody”"),
    ("history.jsonl", (0, "book"), "b" * 201, "the limit is 200"),
    ("history.jsonl", (-1, "subject"), "lunch", "“subject” has a value"),
    ("jsonl/books.jsonl", (0, "words"), -3, "“words” has a value"),
    ("jsonl/guidelines.jsonl", (0, "version"), 2, "numbered from 1"),
]


@once
def test_damage_is_refused_with_its_place(model, tmp_path):
    builders.make_book("tale", paragraphs=2)
    study = make_study(books=["tale"], systems=["typed"])
    run_command(model, "summarize", "--system=run", "--method=single", study="study")
    run_command(model, "judge", "--system=run", "--name=asker", study="study")
    at_threshold(study.judges.get(), 0.9)
    files = files_in(export_of(study, "all"))
    for name, path, value, message in DAMAGE:
        with pytest.raises(Refused, match=message):
            import_zip(edited(files, name, path, value), tmp_path, "--study=copy")
    assert slugs() == ["study"]
