"""A crowd study in which a little of everything has happened."""

from decimal import Decimal
from io import StringIO

from django.core.management import call_command

from annotation.assignment.by_hand import move_tasks
from annotation.assignment.plans import apply_plan
from annotation.assignment.sample import SampleRequest, Unit, draw_sample
from annotation.crowd.entry import set_consent
from annotation.crowd.forms import EntryForm
from annotation.desk.reopening import reopen_tasks
from annotation.models import Worker
from annotation.planning.reviewing import ValidationDesign
from annotation.review.exclusion import exclude_person, exclude_tasks
from annotation.review.feedback import give_feedback
from annotation.studies.books import books_by_key
from annotation.studies.contents import choose_books
from annotation.studies.members import add_members
from annotation.studies.parts import split_books
from annotation.studies.setup import save_settings
from scoring.judge.calibration import calibrate
from scoring.judge.managing import hide_judge
from tests import builders
from tests.builders import Desk, annotate, import_files, make_book, make_study, make_user, note, validate
from tests.storyteller import tell

BOOKS = [f"book{number:02}" for number in range(17)]
WORKERS = [f"worker-id-{number}" for number in range(6)]  # those whose work counts
QUESTION = "What is your first language?"
CONSENT = "I agree that my marks are published."
# What only an admin may read.
PRIVATE = {
    "person": "Pasted nonsense all day",
    "task": "Plainly rushed this one",
    "hand back": "My child is ill",
    "comment": "Please pay me sooner",
    "feedback": "Read more slowly next time",
}
PRICES = ["--input-price=1000", "--output-price=2000"]
WRITTEN = "MARK0 opens well. Zed comes by night. It rains. MARK2 opens too. Unora waits. The lamp is out. Ana leaves."
PASTED = "MARK0 opens well. Zed comes. Unora sings. Zed hides. It rains. Unora goes. The lamp is lit. Ana stays."


def make_crowd_study(model):
    """Its systems are `written`, which was run here, and `pasted`. Its judges are `grader` and `grader-calibrated`."""
    lead = make_user("lead-person", "admin", "researcher")
    settings = {"require_practice": True, "gate": "mark", "decoys": True, "pay_rate": 2, "pay_unit": "task"}
    study = make_study("harbour", books=(), name="The harbour study", **settings)
    _add_systems(study, model)
    split_books(study, 3, 0.8, lead)
    builders.set_practice(study, lead, BOOKS[0], "Zed")
    _draw_sample(study, lead)
    _work_as_a_crowd(study, lead)
    _work_as_a_team(study, lead)

    run_command(model, "judge", "--system=written", "--system=pasted", "--name=grader", "--temperature=0")
    grader = study.judges.get()
    calibrate(grader, lead)
    hide_judge(grader, lead, hidden=True)
    run_command(model, "coverage", "--system=written", "--system=pasted")
    study.refresh_from_db()
    return study


def run_command(model, *arguments, study="harbour"):
    quiet = {"stdout": StringIO(), "stderr": StringIO()}
    call_command(*arguments, *PRICES, study=study, provider="openai", model="test-model", base_url=model.url, **quiet)


def _add_systems(study, model):
    for key in BOOKS:
        make_book(key, paragraphs=3)
    import_files(study, {"rows.json": [{"book": key, "system": "pasted", "summary": PASTED} for key in BOOKS]})
    model.reply = lambda seen: tell(seen.prompt) or WRITTEN
    run_command(model, "summarize", "--system=written", "--method=single", "--summary-tokens=60")
    model.reply = lambda seen: None


def _draw_sample(study, lead):
    """It is enlarged once, and then loses a book."""
    systems = list(study.systems.all())
    first = draw_sample(study, SampleRequest(systems, 5, 8, Unit.BOOKS), lead)
    draw_sample(study, SampleRequest(systems, 5, 15, Unit.BOOKS), lead)
    choose_books(study, [books_by_key(study)[min(first.books)].pk], included=False)


def _work_as_a_crowd(study, lead):
    crowd = builders.open_crowd(study, questions=QUESTION, tasks_each=4, reward=Decimal("1.50"))
    set_consent(crowd, CONSENT)
    _enter(crowd, "worker-id-fails", "Welsh", practice_quote="Ana")

    rater, client = _enter(crowd, "worker-id-excluded", "Basque")
    _read_a_book(rater, client)
    exclude_person(rater, PRIVATE["person"], lead)

    for number, outside_id in enumerate(WORKERS):
        rater, client = _enter(crowd, outside_id, "English" if number else "Icelandic")
        _read_a_book(rater, client)
        _read_a_book(rater, client)
        if number == 2:
            study.guidelines += "\n\nMark a name only once."
            study.save()
            save_settings(study, ["guidelines"], lead)
    rushed = rater.tasks.work().order_by("pk")
    give_feedback(rushed[0], PRIVATE["feedback"], lead)
    exclude_tasks(study, rushed.filter(pk=rushed[0].pk), PRIVATE["task"], lead)


def _enter(crowd, outside_id, answer, practice_quote="Zed"):
    client = builders.enter(crowd, outside_id, **dict.fromkeys(EntryForm(crowd).questions, answer)).client
    rater = Worker.objects.get(outside_id=outside_id).rater
    _practise(rater, practice_quote)
    return rater, client


def _practise(rater, quote="Zed"):
    practice = rater.tasks.get(purpose="practice")
    annotate(practice, note(practice, quote))


def _read_a_book(rater, client):
    client.post("/work/")
    for task in rater.tasks.work().unfinished():
        _read(task)


def _read(task):
    """Marks differ from book to book, so that intervals have a width."""
    quotes = ["Zed comes"]
    if task.summary.system.name == "pasted":
        quotes += ["Unora sings", "Zed hides"]
    if int(task.summary.book.key[-2:]) % 3 == 0:
        quotes.append("It rains")
    Desk(task).page_data()
    annotate(task, *(note(task, quote) for quote in quotes))
    task.rater.tasks.filter(pk=task.pk).update(active_seconds=300)


def _work_as_a_team(study, lead):
    """One hands a book back, and it is moved to another. Then they validate, and one task stays reopened."""
    people = [make_user("first-colleague"), make_user("second-colleague"), make_user("third-colleague")]
    add_members(study, people, lead)
    first, second, third = (study.raters.get(user=person) for person in people)
    for rater in (first, second, third):
        _practise(rater)

    read_once = study.tasks.readings().earliest("pk").summary.book.key
    given = builders.assign(study, first.user, read_once)
    Desk(given[0]).post("hand-back", reason=PRIVATE["hand back"])
    move_tasks(study, first.tasks.work(), second, lead)
    for task in second.tasks.work():
        Desk(task).save("comment", PRIVATE["comment"])
        _read(task)

    apply_plan(study, ValidationDesign(share=0.25), lead)
    validations = list(study.tasks.filter(kind="validate").order_by("pk"))
    for number, task in enumerate(validations[:-1]):
        validate(task, ["agree", "agree", "partial", "disagree"][number % 4])
        study.tasks.filter(pk=task.pk).update(active_seconds=120)
    reopen_tasks(study, study.tasks.filter(pk=validations[0].pk), lead)
