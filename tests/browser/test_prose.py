"""Prose that is typed after any click or key, on any screen, lands where the screen says and changes nothing else."""

import random
import re

import pytest

from annotation.assignment.plans import apply_plan
from annotation.desk.drafts import values_of
from annotation.models import Task
from annotation.planning.checking import CoverageDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.studies.practice import start_reference
from scoring.coverage.listing import evenly_spread
from scoring.coverage.lists import store_list
from summarization.models import Book
from tests.browser.desk import DeskPage
from tests.builders import Desk, annotate, assign, make_source_study, note, passage

pytestmark = pytest.mark.once

SEED = 2028
WORDS = ["good", "Mara", "just", "we", "a tie", "but", "“Zed”", "(so)", "éa", "누구", "quick", "v x", "c o l", "keep"]
NUMBERS = ["3 men", "1984 is", "2nd one", "3D is", "2명이 온다", "1. a", "12, or", "2-3", "?? a", "/ b"]
ENDINGS = [" 2 or 3?", "\nand 1", "\n\nb a t", "\n2 of us", ", qwer!", " x\b1."]
TEXTS = {"question", "reason", "comment"}
ANYWHERE = ["Tab", "Shift+Tab", "Space", "Enter", "Escape", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"]
ANYWHERE += ["Tab Space", "Shift+Tab Space", "Shift+Tab Enter", "Control+Enter", "F1", "F2", "Alt+c", "1", "2", "3"]
IN_A_NOTE = ["Alt+1", "Alt+j", "Alt+k", "Alt+m", "Alt+p", "Alt+r", "Alt+a", "Alt+x", "Control+z", "Control+y", "Delete"]
IN_THE_SOURCE = ["Alt+q", "Alt+l", "Alt+o", "Alt+o ArrowRight Enter"]

# One of each kind: the types, for example, differ only in their value. Not links and forms, which leave the page.
NEXT_CONTROL = """([within, done]) => {
  const controls = document.querySelectorAll(`:is(${within}) :is(button, input, summary, textarea):not(form *)`);
  for (const control of controls) {
    const place = control.closest("[id]")?.id;
    const name = [place, control.localName, control.className.split(" ")[0], control.dataset.opens].join(" ");
    if (done.includes(name) || !control.checkVisibility()) continue;
    control.scrollIntoView({ block: "center" });
    const { left, top, width, height } = control.getBoundingClientRect();
    return { name, x: left + width / 2, y: top + height / 2 };
  }
}"""

LOOK = """async (saves) => {
  const { draft } = await import("/static/js/desk/task.js");
  if (saves) await draft.sync();
  const box = document.querySelector(".takes-typing");
  return {
    values: Object.fromEntries(draft.keys().map((key) => [key, draft.get(key)])),
    dialogs: document.querySelectorAll("dialog[open]").length,
    said: document.getElementById("typing").textContent,
    text: box?.value ?? "",
    isSearch: box?.type === "search",
  };
}"""


def without_text(values):
    fields = {}
    for key, value in values.items():
        if not isinstance(value, dict):
            continue
        for name, field in value.items():
            if name not in TEXTS and field not in ("", []):
                fields[key, name] = field
    return fields


class Typist:
    def __init__(self, page):
        self.page, self.random, self.submissions, self.count = page, random.Random(SEED), [], 0
        self.devtools = page.context.new_cdp_session(page)
        page.clock.install(time=0)
        page.clock.pause_at(1)  # so that a slow machine makes no pause in the typing
        page.route("**/submit/", self.refuse)

    def refuse(self, route):
        self.submissions.append(route.request.url)
        route.fulfill(json={"error": "Not yet."})

    def type(self, prose):
        """Playwright presses no key for a character that an American keyboard lacks."""
        for part in re.findall(r"[ -~\n]+|.", prose):
            if part == "\b":
                self.desk.press("Backspace")
            elif part.isascii():
                self.desk.type(part)
            else:
                self.devtools.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": part, "text": part})

    def write_after(self, action):
        self.count += 1
        opening = self.random.choice(self.random.choice([WORDS, NUMBERS]))
        prose = f"{opening} n{self.count}{self.random.choice(ENDINGS)}"
        if opening in NUMBERS and action[-1] in "123":
            self.page.clock.fast_forward(2500)  # with no pause, the shortcut is the number's first digit
        may_submit = re.search("Enter|Space|button", action) is not None  # which waits for a save
        seen = self.page.evaluate(LOOK, may_submit)
        before = seen["values"]
        submissions = len(self.submissions)
        self.type(prose)
        now = self.page.evaluate(LOOK, False)
        after = now["values"]

        case = f"{self.desk.task.kind}: {prose!r} after {action}, when the screen said {seen['said']!r}"
        assert without_text(after) == without_text(before), case
        assert (now["dialogs"], len(self.submissions)) == (seen["dialogs"], submissions), case
        assert now["said"] == seen["said"], case
        expected = re.sub(".\b", "", prose)
        if not seen["said"].startswith("Typing goes to"):
            assert after == before, case
        elif now["isSearch"]:
            assert expected.replace("\n", " ") in now["text"], case
        else:
            assert expected in now["text"], case
            assert str(after).count(repr(expected)[1:-1]) == 1, case

    def begin_again(self, opening):
        """Out of any dialog and text box, by way of a click on the background."""
        self.page.evaluate("document.querySelector('dialog[open]')?.close(); toast.hidden = true")
        self.page.mouse.click(2, 300)
        opening(self.desk)

    def try_everything(self, task, keys, opening=lambda desk: None, within="main, .bar"):
        self.desk = DeskPage(self.page).open(task)
        self.write_after("loading")
        for sequence in keys:
            self.begin_again(opening)
            self.desk.press(*sequence.split())
            self.write_after(sequence)

        self.begin_again(opening)
        self.write_after("a click on the background")
        self.page.locator(".prose[tabindex]").first.click(position={"x": 20, "y": 15})
        self.write_after("a click on the text, which has a highlight there if it has notes")
        done = []
        self.begin_again(opening)
        while control := self.page.evaluate(NEXT_CONTROL, [within, done]):
            self.page.mouse.click(control["x"], control["y"])
            self.write_after(f"a click on the {control['name']}.")
            done.append(control["name"])
            self.begin_again(opening)
        assert len(done) > 3
        shown = self.page.evaluate(LOOK, True)["values"]
        assert values_of(Task.objects.get(pk=task.pk).draft) == shown


@pytest.fixture
def typist(server, new_page, first):
    return Typist(new_page(first))


def open_a_note(desk):
    desk.select("Ana keeps")
    desk.press("Alt+k")  # out of the question


def test_annotating(typist, study, task, admin, first):
    Desk(task).save("note:0", note(task, "Zed"))
    Desk(task).save("note:1", note(task, "good"))
    typist.try_everything(task, [*ANYWHERE, *IN_A_NOTE, "Alt+c Enter", "Alt+c Control+Enter"], open_a_note)

    reference = start_reference(study, study.summaries.last(), admin)
    annotate(reference, note(reference, "Zed"))
    practice = Task.objects.get(rater__user=first, purpose="practice")
    annotate(practice, note(practice, "Ana keeps"))
    typist.try_everything(practice, ["Alt+j", "Alt+j 1", "Tab"], lambda desk: desk.click("keeps"), "#margin")


def test_annotating_beside_a_source(typist, first):
    source = "Ana keeps the lighthouse. Her brother Zed arrives at noon. " * 20
    study = make_source_study("translation", [first], source=source)
    task = assign(study, first, "one")[0]
    typist.try_everything(
        task, [*IN_THE_SOURCE, "Alt+w", "Escape", "Escape ArrowRight Enter"], open_a_note, "#source, #severities"
    )


def test_validating_comparing_and_checking_coverage(typist, first, second):
    study = make_source_study(people=[first, second])
    task = assign(study, second, "one")[0]
    types = [study.error_types.first().name]
    pair = note(task, "Ana keeps", "Ana leaves", types=types) | {"evidence": [passage("Zed arrives at noon")]}
    annotate(task, pair, note(task, "Zed", types=types), note(task, "good", types=types))
    apply_plan(study, ValidationDesign(), None)
    validating = study.tasks.get(kind="validate")
    typist.try_everything(validating, ["3", "Alt+1", "5", *ANYWHERE, "Alt+j", "Alt+m", "Alt+o", "Alt+c Enter"])

    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    comparing = study.tasks.filter(kind="compare").first()
    Task.objects.filter(pk=comparing.pk).update(rater=validating.rater)
    typist.try_everything(comparing, [*ANYWHERE, "1 Tab Space", "2 Tab ArrowRight"])

    store_list(study, Book.objects.get(key="one"), evenly_spread(["Zed comes.", "Ana goes."]), origin="summaries")
    apply_plan(study, CoverageDesign(), None)
    checking = study.tasks.filter(kind="coverage").first()
    Task.objects.filter(pk=checking.pk).update(rater=validating.rater)
    typist.try_everything(checking, ANYWHERE)


def test_a_late_search_result_takes_no_line_break_away(typist, first):
    study = make_source_study(
        "translation", [first], source="Ana keeps the lighthouse. Her brother Zed arrives at noon. " * 20
    )
    desk = DeskPage(typist.page).open(assign(study, first, "one")[0])
    held = []
    typist.page.route("**/source/*", lambda route: held.append(route))
    desk.select("Ana keeps")
    desk.press("Alt+l")
    desk.type("one\n")
    held[-1].continue_()
    typist.page.locator("#source-hits button").first.wait_for(state="attached")
    desk.type("\ntwo")
    assert typist.page.input_value("#question") == "one\n\ntwo"
