from dataclasses import dataclass, field

from summarization.text.cleaning import storable
from summarization.text.translation import gettext as _
from summarization.text.translation import gettext_noop

# Our own names for parts that are left out. They are stored in English, and any other is the book's own word.
_OWN_NAMES = (
    gettext_noop("Project Gutenberg header"),
    gettext_noop("Project Gutenberg footer"),
    gettext_noop("Project Gutenberg boilerplate"),
    gettext_noop("a page that is not HTML"),
    gettext_noop("chapter summaries and notes"),
    gettext_noop("closing notes"),
    gettext_noop("comments"),
    gettext_noop("deleted text"),
    gettext_noop("equations"),
    gettext_noop("footnotes"),
    gettext_noop("hidden"),
    gettext_noop("navigation"),
    gettext_noop("outside the reading order"),
    gettext_noop("page numbers and running heads"),
    gettext_noop("readings and typesetting notes"),
    gettext_noop("skipped files"),
    gettext_noop("struck-out text"),
    gettext_noop("tags, summary and opening notes"),
    gettext_noop("the web page around the story"),
)


@dataclass
class ParsedBook:
    key: str
    text: str = ""
    title: str = ""
    author: str = ""
    language: str = ""
    left_out: list[dict[str, str | int]] = field(default_factory=list)
    encoding: str = ""  # in which its file was read
    chapters: list[str] = field(default_factory=list)  # the files of its folder or zip, in the order used
    skipped: list[str] = field(default_factory=list)  # the other files there

    def leave_out(self, what: str, text: str) -> None:
        """Note a part for the researcher, who decides whether it was right to drop it."""
        if words := text.split():
            excerpt = storable(" ".join(words[:40]))[:300]
            self.left_out.append({"what": storable(what), "words": len(words), "excerpt": excerpt})

    def leave_out_more(self, what: str, text: str) -> None:
        """For what comes in many small pieces, which are listed as one part."""
        part = next((part for part in self.left_out if part["what"] == what), None)
        if part is None:
            self.leave_out(what, text)
        elif words := text.split():
            part["words"] = int(part["words"]) + len(words)
            part["excerpt"] = storable(f"{part['excerpt']} … {' '.join(words[:40])}")[:300]


def name_of_part(what: str) -> str:
    """A part that was left out, in the reader's language. Its file may follow its name, in brackets."""
    name, bracket, file = what.partition(" (")
    return _(name) + bracket + file if name in _OWN_NAMES else what
