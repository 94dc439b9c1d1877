"""The people's work in the recorded installation."""

from datetime import UTC, datetime
from decimal import Decimal

from django.contrib.sessions.models import Session

from annotation.assignment.plans import apply_plan
from annotation.assignment.pool import open_pool, release_idle
from annotation.crowd import pay
from annotation.desk.reopening import reopen_tasks
from annotation.models import Annotation, Study, Task, Worker
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.review import adjudication, exclusion
from annotation.review.feedback import give_feedback
from annotation.studies.members import add_members
from annotation.studies.practice import start_reference
from plothole.exchange.tokens import make_token
from tests import builders, korean
from tests.builders import Desk, annotate, assign, make_study, make_user, note, session_of, validate
from tests.release import material


def do_peoples_work():
    """Returns what the tests need to come back as these people."""
    lead, first, second = make_user("lead", "admin", "researcher"), make_user("first"), make_user("second")
    state = work_in_a_team(lead, first, second)
    state["sessions"] = {"annotator": session_of(first), "lead": session_of(lead), "worker": work_as_a_crowd(lead)}
    work_in_korean(lead, first, second)
    work_with_sources(first)
    Session.objects.update(expire_date=datetime(2200, 1, 1, tzinfo=UTC))
    return state


def work_in_a_team(lead, first, second):
    Study.objects.filter(slug="main").update(status="open", decoys=True, seed=1)
    study = Study.objects.get(slug="main")
    idle = make_user("idle")
    add_members(study, [first, second, idle], lead)
    reference = start_reference(study, study.summaries.get(book__key="book5", system__name="beta"), lead)
    annotate(reference, note(reference, "sea"))

    for book in material.BOOKS[:4]:
        assign(study, idle, book)  # what the imported readers have left, so that the next person gets all of it
        alpha, beta, *_ = assign(study, first, book)
        annotate(alpha, note(alpha, "Zed"), note(alpha, "keeps", "is out", question="Lit?", types=["inconsistency"]))
        annotate(beta)
    apply_plan(study, ValidationDesign(people=False, judges=[study.judges.get().pk], share=0.5), lead)
    apply_plan(study, ValidationDesign(), lead, ongoing=True)
    for number, task in enumerate(study.tasks.filter(kind="validate").order_by("pk")):
        validate(task, ["agree", "agree", "partial", "disagree"][number % 4])
    apply_plan(study, ComparisonDesign("alpha", "beta"), lead)
    desk = Desk(study.tasks.filter(kind="compare").earliest("pk"))
    for criterion, choice in zip(["detail", "structure", "logic", "overall"], ["a", "b", "tie", "a"], strict=True):
        desk.save(criterion, {"choice": choice, "reason": "It reads better."})
    desk.save("contradictions", "On the lamp.")
    desk.submit()

    changed, begun = (assign(study, first, book)[0] for book in ("book2", "book3"))
    reopen_tasks(study, study.tasks.filter(pk__in=[changed.pk, begun.pk]), lead)
    Desk(changed).save("note:0", note(changed, "Zed", question="Changed?"))
    Desk(changed).submit()
    Desk(begun).save("note:9", note(begun, "Ana", question="Half a thou", types=[]))
    return {"draft": begun.get_absolute_url(), "token": make_token(study, lead)}


def work_as_a_crowd(lead):
    """A worker in each state. Returns the session of the one who is still at work."""
    books = [f"crowd{number}" for number in range(8)]
    settings = {"require_practice": True, "gate": "mark", "pay_rate": 2, "pay_unit": "task"}
    study = make_study("crowd", books, systems=("crowd-a", "crowd-b"), **settings)
    builders.set_practice(study, lead, "crowd0", "Zed")
    crowd = builders.open_crowd(study, AnnotationDesign(1, 0.3), minutes=45, reward=Decimal("1.50"))
    open_pool(study, ValidationDesign(validators=2), 45, lead)
    open_pool(study, ComparisonDesign("crowd-a", "crowd-b", share=0.5), 45, lead)

    clients, raters = {}, {}
    for name in ("finishes", "excluded", "leaves", "fails", "works"):
        clients[name] = builders.enter(crowd, name).client
        raters[name] = Worker.objects.get(outside_id=name).rater
        practice = raters[name].tasks.get()
        annotate(practice, note(practice, "leaves" if name == "fails" else "Zed"))
        clients[name].post("/work/")
    for name in ("finishes", "excluded"):
        for task in raters[name].tasks.filter(purpose="work"):
            annotate(task, note(task, "Zed"))
        clients[name].post("/work/")
    exclusion.exclude_person(raters["excluded"], "Rushed", lead)
    pay.mark_paid(study, {raters["finishes"].pk: Decimal("2.50")}, 0, lead)

    begun = raters["leaves"].tasks.filter(purpose="work").first()
    Desk(begun).save("note:0", note(begun, "Zed"))
    builders.leave_alone(raters["leaves"])
    study.refresh_from_db()
    release_idle(study)

    submitted = raters["works"].tasks.filter(purpose="work").first()
    annotate(submitted, note(submitted, "Zed"))
    return clients["works"].session.session_key


def work_in_korean(lead, first, second):
    systems = ("ko-a", "ko-b")
    study = make_study("korean", ["나루터", "장부"], [first, second], systems, korean.SUMMARY, language="ko")
    apply_plan(study, AnnotationDesign(per_summary=2), lead)
    tasks = list(study.tasks.order_by("summary", "rater"))
    for task in tasks[:-1]:
        Desk(task).save("comment", "칠성이 처음 나옵니다.")
        annotate(task, note(task, "칠성이", question="칠성은 누구입니까?"))
    Desk(tasks[-1]).post("hand-back", reason="시간이 없습니다.")

    marks = Annotation.objects.filter(task__summary=tasks[0].summary).values_list("pk", flat=True)
    agreed = adjudication.review(study, tasks[0].summary, list(marks), [3], lead)
    assert Desk(agreed, user=lead).submit().status_code == 200
    give_feedback(Task.objects.get(pk=tasks[2].pk), "잘 하셨습니다.", lead)
    give_feedback(Task.objects.get(pk=tasks[2].pk), "Please look at the last sentence again.", lead, sends_back=True)
    exclusion.exclude_tasks(study, study.tasks.filter(pk=tasks[3].pk), "너무 빠름", lead)


def work_with_sources(first):
    study = builders.make_source_study(people=[first])
    task = assign(study, first, "one")[0]
    marked = note(task, "by night", question="He comes at noon.", types=["contradicted"])
    annotate(task, marked | {"evidence": [builders.passage("at noon")]})
