import pytest

from annotation.assignment.plans import apply_plan
from annotation.crowd.entry import set_consent
from annotation.crowd.forms import EntryForm
from annotation.models import Annotation
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.review.feedback import give_feedback
from summarization.models import Provider
from tests.builders import (
    Desk,
    annotate,
    assign,
    endpoint_of,
    enter,
    import_files,
    make_book,
    note,
    open_crowd,
    validate,
)
from tests.summarization.running import summarize

HOSTILE = "<script>alert(1)</script>{{ 7|add:7000 }}{% now 'Y' %}\"'"


@pytest.fixture
def full_study(study, first, model):
    """Something of every kind, with markup wherever a person or a model can write."""
    book = make_book(HOSTILE, 3)
    book.title = HOSTILE
    book.save()
    model.reply = lambda seen: f"{HOSTILE} Zed comes. Zed goes."
    Provider.objects.create(model=HOSTILE, base_url=model.url)
    system = summarize(endpoint_of(model), [book], name=HOSTILE).system
    study.systems.add(system)
    study.name, study.guidelines = HOSTILE, f"**Bold** {HOSTILE} [x](javascript:alert(1)) ![y](http://127.0.0.1:9/y)"
    study.save()
    study.error_types.create(name=HOSTILE, definition=HOSTILE, example=HOSTILE)
    first.name = HOSTILE
    first.save()
    for task in [*assign(study, first, "one"), *assign(study, first, HOSTILE)]:
        Desk(task).save("comment", HOSTILE)
        annotate(task, note(task, "Zed", question=HOSTILE, types=[HOSTILE]))
    verdicts = {
        HOSTILE: {"Zed goes.": {"questions": HOSTILE, "types": [HOSTILE]}, "Zed": {"questions": "?", "types": []}}
    }
    import_files(study, {f"{HOSTILE}.json": verdicts}, system=HOSTILE, rater=HOSTILE)
    assert Annotation.objects.filter(anchoring="ambiguous").exists()
    apply_plan(study, ValidationDesign(), None)
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    validate(study.tasks.filter(kind="validate").first())
    crowd = open_crowd(study, ComparisonDesign("alpha-system", "beta-system", raters=3), questions=HOSTILE)
    set_consent(crowd, HOSTILE)
    enter(crowd, "a-worker", **dict.fromkeys(EntryForm(crowd).questions, HOSTILE))
    give_feedback(task, HOSTILE, None)
    Desk(task).page_data()
    return study
