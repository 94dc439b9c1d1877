"""Test books stay out of examples and fits, and a fit that no longer holds says so."""

import pytest

from annotation.models import Task
from annotation.review.exclusion import exclude_person, restore_person
from annotation.studies.parts import books_by_part, split_books
from scoring.analysis.calibrations import Staleness, out_of_date
from scoring.judge.calibration import calibrate
from scoring.judge.followers import at_threshold
from scoring.models import Grader
from tests.builders import exported, rows_of, signed_in
from tests.scoring.judged import add_judge, label, read_by_people
from tests.scoring.test_report_cards import noisy

pytestmark = pytest.mark.django_db


def fitted_books(judge):
    return sorted(Grader.objects.get(rater=judge).calibration["folds"])


def test_a_fit_keeps_to_dev_unless_asked_and_a_split_outdates_one_that_saw_test():
    study = read_by_people(books=14)
    source = add_judge(study, "j", noisy(0), books=range(14))
    calibrated = calibrate(source, None).judge
    split_books(study, 1, 0.75, None)
    assert out_of_date(study) == {"j-calibrated": Staleness.SAW_TEST_BOOKS}

    assert "10 dev books" in calibrate(source, None).message
    assert (fitted_books(calibrated), out_of_date(study)) == (books_by_part(study)["dev"], {})
    split_books(study, 2, 0.75, None)
    assert out_of_date(study) == {"j-calibrated": Staleness.SAW_TEST_BOOKS}

    calibrate(source, None, "all")
    assert (len(fitted_books(calibrated)), out_of_date(study)) == (14, {})


def test_excluded_labels_outdate_a_fit_wherever_it_shows(researcher):
    study = read_by_people()
    label(study, "careless", lambda *_: [9], range(4))
    source = add_judge(study, "j", noisy(0))
    calibrated = calibrate(source, None).judge
    at_threshold(calibrated, 0.5, "derived")
    label(study, "later", lambda *_: [0], range(2))
    assert out_of_date(study) == {}

    client = signed_in(researcher)
    paths = [
        "results/",
        "results/agreement/",
        "summaries/",
        "headline/",
        "export/",
        "judge/",
        f"judge/{calibrated.pk}/",
    ]

    def marked_pages():
        return [path for path in paths if "out of date" in client.get(f"/studies/study/{path}").text]

    assert marked_pages() == []
    careless = study.raters.get(name="careless")
    exclude_person(careless, "Careless.", None)
    assert marked_pages() == paths
    assert [row["rater"] for row in rows_of(study, "judges") if row["out_of_date"]] == ["derived", "j-calibrated"]
    assert "out_of_date" in rows_of(study, "ranking", rater="j-calibrated")[0]["cautions"]
    assert "“j-calibrated” is out of date" in exported(study, "report", "md").decode()
    for kind in ("csv", "tex", "svg"):
        assert "Out of date: derived, j-calibrated" in client.get(f"/studies/study/results/agreement/gaps.{kind}").text
    assert {row["rater"] for row in rows_of(study, "scores") if row["out_of_date"]} == {"derived", "j-calibrated"}
    restore_person(careless, None)
    assert out_of_date(study) == {}


def test_a_fit_that_kept_no_record_is_out_of_date_once_any_of_its_books_readings_is_excluded():
    study = read_by_people()
    source = add_judge(study, "j", noisy(0))
    label(study, "careless", lambda *_: [9], range(4))
    calibrate(source, None)
    Grader.objects.update(fitted_to=None)
    assert out_of_date(study) == {}
    study.tasks.filter(rater__name="careless").update(exclusion=Task.BY_AN_ADMIN[0])
    assert out_of_date(study) == {"j-calibrated": Staleness.MAY_HAVE_CHANGED}
    assert "replaces its earlier calibration" in calibrate(source, None).message
    assert out_of_date(study) == {}
