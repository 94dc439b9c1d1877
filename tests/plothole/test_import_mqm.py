"""WMT's MQM tables. The rows are our own, in the forms that WMT's files have."""

import io

import pandas as pd
import pytest

from annotation.models import Study
from annotation.protocols import PROTOCOLS
from annotation.studies.setup import create_study, give_protocol
from summarization.errors import Refused
from tests.builders import exported, import_files, make_study, rows_of
from tests.plothole.test_cases import CASES

pytestmark = [pytest.mark.django_db, pytest.mark.once]
HEADER = "system\tdoc\tdocSegId\tglobalSegId\trater\tsource\ttarget\tcategory\tseverity\tmetadata\t# Documentation\n"
SOURCE, TARGET = "Mara keeps the old lamp.", "Mara verkauft die Lampe."


def row(category, severity, target=TARGET, source=SOURCE, rater="r1", segment=1, metadata="{}"):
    return f"mt\tlamp\t{segment}\t0\t{rater}\t{source}\t{target}\t{category}\t{severity}\t{metadata}\n"


ROWS = "".join(
    [
        row("Accuracy/Mistranslation", "Major", "Mara <v>verkauft </v>die Lampe.", metadata='{"note":"Not “sell”."}'),
        row("Accuracy/Omission", "minor", source="Mara keeps the <v>old</v> lamp."),
        row("Style/Awkward", "Neutral", " Mara  verkauft die <v>Lampe."),
        row("Source issue", "Minor", source="<v>Mara</v> keeps the old lamp."),
        row("Found", "HOTW-test", "Mara <v>tfuakrev</v> die Lampe."),
        row("No-error", "No-error", source="Mara keeps a lamp.", rater="r2"),
        row("Non-translation!", "Critical", '"Tom Tom', '"Tom sails.', segment=2),
        row("Other", "Minor", '"Tom<v> </v>Tom', '"Tom sails.', segment=2, rater="r2"),
        row("Accuracy/Omission", "Major", "", "It rains.", segment=3),
    ]
)


def marks(study):
    return [(one["quote"], one["types"], one["severity"]) for one in rows_of(study, "annotations")]


def test_the_smallest_table_makes_a_study_of_translation():
    study, files = Study(slug="new-one", name="New"), {"mqm.tsv": (CASES / "mqm.tsv").read_bytes()}
    import_files(study, files)
    assert study.protocol == PROTOCOLS["translation"]
    assert [(one.book.key, one.book.content.text, one.text) for one in study.summaries.order_by("pk")] == [
        ("lamp:1", "Mara keeps the lamp.", "Mara verkauft die Lampe."),
        ("lamp:2", '"Tom sails.', '"Tom segelt.'),
    ]
    assert [(one["rater"], one["weighted_errors"]) for one in rows_of(study, "readings")] == [
        ("rater1", 5),
        ("rater1", 0),
    ]
    assert marks(study) == [("verkauft", ["accuracy"], "major")]
    assert not import_files(study, files).added


def saved_by_pandas(text):
    return pd.read_csv(io.StringIO(text), sep="\t", quoting=3).to_csv(sep="\t")


@pytest.mark.parametrize(
    "content", [HEADER + ROWS, ROWS, saved_by_pandas(HEADER + ROWS)], ids=["header", "no header", "quoted"]
)
def test_every_kind_of_row_is_taken_or_named(content):
    study = Study(slug="new-one", name="New")
    notes = " ".join(import_files(study, {"a.tsv": content}).notes)
    assert marks(study) == [
        ("verkauft", ["accuracy"], "major"),
        (TARGET, ["accuracy"], "minor"),
        ("Lampe.", ["style"], "neutral"),
        ('"Tom Tom', ["accuracy"], "critical"),
        ("m T", [], "minor"),
    ]
    assert rows_of(study, "annotations")[0]["question"] == "Accuracy/Mistranslation: Not “sell”."
    assert [(one["source_quote"], one["source_start"]) for one in rows_of(study, "evidence")] == [("old", 15)]
    assert [one["weighted_errors"] for one in rows_of(study, "readings")] == [6, 0, 25, 1]
    for remark in (
        "HOTW-test",
        "errors in the source",
        "empty translations",
        "on the whole translation",
        "get no type",
    ):
        assert remark in notes
    assert "source differs between rows, the first is kept (1 row" in notes
    assert not import_files(study, {"a.tsv": content}).added
    assert not import_files(study, {"a.csv": exported(study, "annotations", "csv")}).added


def test_a_study_that_exists_keeps_its_protocol():
    study = create_study(give_protocol(Study(slug="own", name="Own"), PROTOCOLS["translation"]))
    notes = " ".join(import_files(study, {"a.tsv": ROWS}).notes)
    assert [severity for _quote, _types, severity in marks(study)] == ["major", "minor", "major", "minor"]
    assert "Neutral annotations (1) are left out" in notes and "Critical errors (1) become major" in notes
    with pytest.raises(Refused, match="Import it as a new study"):
        import_files(make_study(books=()), {"a.tsv": ROWS})


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (row("Style", "Awful"), "row 3: The severity must be"),
        (row("Style", "Minor", "Mara hält die Lampe."), "row 3: Its target differs"),
        (row("Vibes/Bad", "Minor"), "row 3: “vibes” is not one of the study's error types"),
    ],
)
def test_a_bad_row_is_named(bad, cause):
    with pytest.raises(Refused, match=cause):
        import_files(Study(slug="new-one", name="New"), {"a.tsv": HEADER + row("No-error", "No-error") + bad})
