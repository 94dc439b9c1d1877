"""The annotation screen as a person uses it, in Chromium through Playwright or in Firefox through Marionette.

Also the check that a page fits its window.
"""

from annotation.models import Task
from tests.processes import wait_until

# Where on the screen some words start and end, after scrolling them into view.
LOCATE = """(words) => {
  const root = document.getElementById("text");
  const place = (left) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (left > walker.nextNode().length) left -= walker.currentNode.length;
    return [walker.currentNode, left];
  };
  const start = root.textContent.indexOf(words);
  const range = new Range();
  range.setStart(...place(start));
  range.setEnd(...place(start + words.length));
  const { top, bottom } = range.getBoundingClientRect();
  if (top < 70 || bottom > innerHeight - 10) scrollBy(0, top - 200);
  const lines = [...range.getClientRects()].filter((line) => line.width);
  const [first, last] = [lines[0], lines.at(-1)];
  return [[first.left + 1, (first.top + first.bottom) / 2], [last.right - 1, (last.top + last.bottom) / 2]];
}"""

# By language: a letter, and the width in em that it is given. Verdana Bold averages under 0.7, and Hangul is 1 wide.
WIDE_LETTERS = {"en": ("n", 0.75), "ko": ("가", 1.05)}

# A monospace font, spaced out until the letter has that width, so it does not matter which fonts are installed.
# The content security policy would block a <style>, but allows a constructed stylesheet.
WIDEN_LETTERS = """([letter, wantedWidth]) => {
  const family = "monospace, monospace"; // named only once, it would also change the font size
  const canvas = document.createElement("canvas").getContext("2d");
  canvas.font = `100px ${family}`;
  const ownWidth = canvas.measureText(letter).width / 100;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`* {
    font-family: ${family} !important;
    letter-spacing: ${wantedWidth - ownWidth}em !important;
  }`);
  document.adoptedStyleSheets = [sheet];
}"""

# Dialogs and sheets scroll by themselves, so the page's own width does not show what sticks out of them.
FIND_OVERFLOW = """() => {
  const boxes = [...document.querySelectorAll("html, dialog, #editor, .panel")];
  const tooWide = boxes.filter((box) => box.scrollWidth > box.clientWidth);
  return tooWide.map((box) => `${box.id || box.localName} needs ${box.scrollWidth} px and has ${box.clientWidth}`);
}"""

# Within one layer: the page scrolls under the bar and the sheets. What a control's words take up counts as its own.
FIND_OVERLAPS = """async () => {
  // Notices follow a sheet's height a frame later.
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  const inView = (control) => {
    const range = new Range();
    range.selectNodeContents(control);
    const boxes = [control.getBoundingClientRect()];
    if (getComputedStyle(control).overflow === "visible") boxes.push(...range.getClientRects());
    const scroller = control.parentElement.closest("#item, #items, #editor, #source-window, #source-hits");
    const frame = scroller?.getBoundingClientRect();
    return {
      left: Math.min(...boxes.map((box) => box.left)),
      right: Math.max(...boxes.map((box) => box.right)),
      top: Math.max(boxes[0].top, frame?.top ?? -Infinity),
      bottom: Math.min(boxes[0].bottom, frame?.bottom ?? Infinity),
    };
  };
  const layerOf = (control) => {
    if (control.closest(".sheet, #floating, #typing")) return "foot";
    return control.closest(".bar, dialog, main");
  };
  const selector = "a, button, label, summary, textarea, [type=search], #save-state, #typing, #toast";
  const controls = [...document.querySelectorAll(selector)].filter((control) => control.checkVisibility());
  const found = [];
  for (const [index, one] of controls.entries()) {
    for (const other of controls.slice(index + 1)) {
      if (layerOf(one) !== layerOf(other) || one.contains(other)) continue;
      const [a, b] = [inView(one), inView(other)];
      const width = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const height = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (width > 1 && height > 1) found.push(`${one.id || one.textContent} and ${other.id || other.textContent}`);
    }
  }
  return found;
}"""


def widen_letters(page):
    language = page.locator("html").get_attribute("lang")
    page.evaluate(WIDEN_LETTERS, WIDE_LETTERS[language])


def assert_fits(page):
    """Nothing scrolls sideways, with very wide letters or with the installed fonts."""
    widen_letters(page)
    overflow = page.evaluate(FIND_OVERFLOW)
    assert not overflow, f"{page.url} with wide letters: {overflow}"
    page.evaluate("document.adoptedStyleSheets = []")
    overflow = page.evaluate(FIND_OVERFLOW)
    assert not overflow, f"{page.url}: {overflow}"


def assert_no_overlap(page):
    """No control lies on another, with very wide letters or with the installed fonts."""
    widen_letters(page)
    overlaps = page.evaluate(FIND_OVERLAPS)
    page.evaluate("document.adoptedStyleSheets = []")
    overlaps += page.evaluate(FIND_OVERLAPS)
    assert not overlaps, f"{page.url}: {overlaps}"


class Gestures:
    def middle_of(self, words):
        (left, y), (right, _) = self.evaluate(LOCATE, words)
        return (left + right) / 2, y

    def select(self, words, backwards=False):
        start, end = self.evaluate(LOCATE, words)
        self.drag(*((end, start) if backwards else (start, end)))

    def wait_until_saved(self):
        wait_until(lambda: self.evaluate("() => document.getElementById('save-state').dataset.state") == "saved", 30)

    def saved_notes(self):
        self.wait_until_saved()
        values = [
            entry["value"] for key, entry in Task.objects.get(pk=self.task.pk).draft.items() if key.startswith("note:")
        ]
        return sorted(filter(None, values), key=lambda note: (note["spans"][0]["start"], note["spans"][0]["end"]))

    def saved_quotes(self):
        return [span["quote"] for note in self.saved_notes() for span in note["spans"]]

    def open_question(self):
        return self.evaluate(
            "() => !document.getElementById('editor').hidden && document.getElementById('question').value"
        )


class DeskPage(Gestures):
    def __init__(self, page):
        self.page, self.evaluate, self.type = page, page.evaluate, page.keyboard.type

    def open(self, task):
        self.task = task
        self.page.goto(task.get_absolute_url())
        return self

    def reload(self):
        self.page.reload()

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def click(self, words, times=1):
        self.page.mouse.click(*self.middle_of(words), click_count=times)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def write_note(self, words, question, digit="1"):
        self.select(words)
        self.type(question)
        self.press("Enter", digit, "Enter")

    def lit(self, name):
        return self.evaluate("(name) => [...CSS.highlights.get(name)].map(String)", name)

    def hand_back(self, reason):
        self.page.get_by_role("button", name="Hand this task back").click()
        self.page.locator("#return-reason").fill(reason)
        self.page.get_by_role("button", name="Hand it back").click()

    def submit(self):
        with self.page.expect_navigation():
            self.page.locator("#submit").click()


class FirefoxDesk(Gestures):
    def __init__(self, marionette, url, session):
        self.marionette, self.url = marionette, url
        marionette.navigate(f"{url}/sign-in/")
        marionette.add_cookie({"name": "plothole_session", "value": session})

    def open(self, task):
        self.task = task
        self.marionette.navigate(self.url + task.get_absolute_url())
        return self

    def reload(self):
        self.marionette.refresh()

    def evaluate(self, function, argument=None):
        return self.marionette.execute_script(f"return ({function})(arguments[0])", [argument], sandbox=None)

    def _mouse(self, point):
        return self.marionette.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}).pointer_move(
            *map(round, point)
        )

    def drag(self, start, end):
        self._mouse(start).pointer_down().pointer_move(*map(round, end), duration=60).pointer_up().perform()
        self.marionette.actions.release()

    def click(self, words, times=1):
        mouse = self._mouse(self.middle_of(words))
        for _ in range(times):
            mouse.pointer_down().pointer_up()
        mouse.perform()
        self.marionette.actions.release()  # or the next click would count as one more of these

    def type(self, text):
        self.marionette.actions.sequence("key", "keyboard").send_keys(text).perform()
