"""Report cards and calibration on other people's labels."""

import json
import random

import pytest

from annotation.models import Study
from annotation.studies.setup import create_study
from plothole.exchange.imports.batch import Batch
from plothole.exchange.imports.loading import load
from plothole.exchange.imports.release import read_release
from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from scoring.analysis.loading import load_readings
from scoring.analysis.report_cards import duels, report_cards
from scoring.judge.calibration import calibrate
from tests.builders import import_files, make_study, rows_of, signed_in
from tests.scoring.test_results import figures

pytestmark = [pytest.mark.once, pytest.mark.django_db]


def test_graded_verdicts_beat_the_papers_judge_and_find_its_gap_once_calibrated(shared, optional_data):
    study, batch = make_study(books=()), Batch()
    read_release(batch, {path.as_posix(): path.read_bytes for path in (shared / "booookscore").rglob("*.json")})
    load(batch, study, "the release", None)
    data = optional_data("graded-judge/verdicts.csv").read_bytes()
    calibrate(import_verdicts(study, "v.csv", data, VerdictOptions("graded"), None).judge, None)

    readings = load_readings(study)
    cards = {card.judge.name: card for card in report_cards(readings)}
    assert cards["graded"].kappa.value == pytest.approx(0.29, abs=0.02)
    assert cards["graded-calibrated"].kappa.value >= 0.27
    (gap,) = cards["graded-calibrated"].gaps
    assert (gap.ahead, round(gap.people.value, 1), gap.judge.value > 4) == ("gpt4-4096-hier", 7.4, True)
    ahead = {duel.first.name for duel in duels(readings) if duel.second.name == "gpt-4" and duel.difference.low > 0}
    assert ahead == {"graded", "graded-calibrated"}


def test_many_readers(optional_data, researcher):
    folder = optional_data("many-readers")
    study = create_study(Study(name="Study", slug="study"), with_types=False)
    for name in {name for line in (folder / "annotations.jsonl").open() for name in json.loads(line)["types"]}:
        study.error_types.create(name=name, definition=name)
    import_files(study, {path.name: path.read_bytes() for path in folder.glob("*.jsonl")})
    models = rows_of(study, "judges")
    kappas = sorted(round(row["kappa"], 3) for row in models)
    assert (len(kappas), kappas[0], kappas[-1]) == (6, 0.379, 0.627)
    assert {round(row["people_kappa"], 3) for row in models} == {0.543}
    between = figures(signed_in(researcher), "agreement")["agreement-between-people"]
    assert round(between.rows[0].values[3].value, 3) == 0.543

    dice, sentences = random.Random(0), rows_of(study, "sentences", rater=models[0]["rater"])
    for name, share in (("nothing", 0), ("random", 0.4)):
        rows = [
            row | {"rater": name, "verdict": "confusing" if dice.random() < share else "clean"} for row in sentences
        ]
        import_verdicts(study, "v.json", json.dumps(rows).encode(), VerdictOptions(name), None)
    useless = [row["rater"] for row in rows_of(study, "judges") if row["grade"] == "useless"]
    assert useless == ["nothing", "random"]
