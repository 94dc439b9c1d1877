"""The paper's figures, from the authors' release, through the two commands of docs/methods.md."""

import shutil
import zipfile
from collections import Counter
from statistics import mean

import pytest

from tests.processes import Installation

pytestmark = pytest.mark.once
IU, HM = "gpt4-4096-inc", "gpt4-4096-hier"
SYSTEMS = {  # BooookScore and mean tokens
    HM: (90.8, 935.1),
    IU: (82.4, 1119.6),
    "gpt4-2048-hier": (89.1, 778.6),
    "gpt4-2048-inc": (82.5, 805.4),
    "chatgpt-2048-hier": (84.2, 667.3),
    "claude-88000-hier": (90.3, 551.5),
    "claude-88000-inc": (90.9, 493.7),
    "mixtral-2048-hier": (81.5, 679.1),
    "llama2-2048-hier": (72.4, 684.9),
}


@pytest.fixture(scope="module")
def paper(shared, migrated_database, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("paper")) as installation:
        shutil.copy(migrated_database, installation.home)
        installation.report = installation.run("import_booookscore", shared / "booookscore", "--study", "paper")
        yield installation


@pytest.fixture(scope="module")
def scores(paper):
    return {(row["system"], row["rater"], row["rule"]): row["score"] for row in paper.export("scores")}


def test_annotations(paper):
    rows = paper.export("annotations")
    human = [row for row in rows if row["source"] == "human" and row["counted"]]
    assert Counter(row["system"] for row in human) == {IU: 840, HM: 353}
    assert sum(bool(row["quote_2"]) for row in human) == 273
    assert Counter(row["system"] for row in rows if row["anchoring"] == "unlocated") == {"chatgpt-2048-hier": 9}
    texts = {(row["book"], row["system"]): row["text"] for row in paper.export("summaries")}
    for row in rows:
        for n in ("", "_2"):
            if row[f"start{n}"] is not None:
                assert texts[row["book"], row["system"]][row[f"start{n}"] : row[f"end{n}"]] == row[f"quote{n}"]
    assert "study’s annotators" in rows[0]["credit"]


def test_type_counts(paper):
    rows = paper.export("error_types", "--rater", "humans")
    assert [row["count"] for row in rows if row["system"] == IU] == [340, 198, 128, 104, 66, 38, 45, 99]
    assert [row["count"] for row in rows if row["system"] == HM] == [126, 77, 41, 53, 35, 24, 35, 40]


def test_precision(paper):
    found = {
        row["rater"]: (row["verdicts"], round(row["precision"], 1), round(row["strict"], 1))
        for row in paper.export("precision")
    }
    assert (found["humans"], found["gpt-4"]) == ((768, 79.7, 65.0), (669, 78.2, 53.7))


def test_human_scores(scores):
    assert [scores[system, "humans", "annotations"] for system in (IU, HM)] == pytest.approx([82.1, 89.4], abs=0.3)
    assert [scores[system, "humans", "sentences"] for system in (IU, HM)] == pytest.approx([79.4, 86.5], abs=0.3)


def test_booookscore_and_length(paper, scores):
    summaries = paper.export("summaries")
    for system, (score, tokens) in SYSTEMS.items():
        assert scores[system, "gpt-4", "sentences"] == pytest.approx(score, abs=0.4)
        assert mean(row["tokens"] for row in summaries if row["system"] == system) == pytest.approx(tokens, abs=0.06)


def test_agreement(paper):
    found = {row["system"]: row for row in paper.export("agreement", "--rater", "humans")}
    for system, kappa, rho in ((IU, 0.15, 0.40), (HM, 0.10, 0.05)):
        assert [found[system][key] for key in ("summaries", "kappa", "spearman")] == pytest.approx(
            [98, kappa, rho], abs=0.02
        )


def test_preferences(paper):
    counts = Counter((row["criterion"], row["winner"]) for row in paper.export("preferences"))
    found = {c: [counts[c, winner] for winner in (IU, HM, "tie")] for c in ("detail", "structure", "logic", "overall")}
    assert found == {"detail": [65, 11, 4], "structure": [25, 51, 4], "logic": [28, 45, 7], "overall": [44, 54, 2]}


def test_it_reports_what_it_could_not_place_and_adds_nothing_the_second_time(paper, shared, tmp_path):
    assert "560 steps" in paper.report.stdout
    assert "9 annotations quote words that are not in the summary" in paper.report.stderr
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        for path in (shared / "booookscore").rglob("*.json"):
            archive.write(path, f"BooookScore-main/{path.relative_to(shared / 'booookscore')}")
    assert "nothing new" in paper.run("import_booookscore", tmp_path / "release.zip").stdout


def test_a_part_of_the_release_loads(fresh, shared):
    result = fresh.run("import_booookscore", shared / "booookscore" / "annotations")
    assert "200 summaries" in result.stdout
    assert "of llama2-2048-hier were left out" in result.stderr


def test_export_import_and_export_again_gives_the_same(paper, fresh, tmp_path):
    paper.run("export", "all", "--output", tmp_path / "first.zip")
    fresh.run("import_annotations", tmp_path / "first.zip")
    fresh.run("export", "all", "--output", tmp_path / "second.zip")
    first, second = (zipfile.ZipFile(tmp_path / name) for name in ("first.zip", "second.zip"))
    assert [name for name in first.namelist() if first.read(name) != second.read(name)] == []
