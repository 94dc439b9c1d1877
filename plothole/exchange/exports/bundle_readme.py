"""The zip's `README.md`, for a reader who has nothing else. It is always in English."""

from collections.abc import Collection
from importlib.metadata import version

from annotation.models import Study
from plothole.exchange.exports.table import TABLES
from scoring.results.figure import escape_markdown
from scoring.results.wording import reword
from summarization.text.plurals import in_a_sentence, quantity

# A name that ends in a slash is a folder.
CONTENTS = {
    "README.md": "This file.",
    "site/": "Web pages with the results, and every summary with its annotations. They need no server and no network.",
    "report.md": (
        "The methods and the main tables. `FILL IN` shows where the authors must add something that Plothole does not "
        "record."
    ),
    "report.tex": "The same report in LaTeX.",
    "figures/": "The site's charts as SVG files, listed below.",
    "csv/": "The tables, listed below, for a spreadsheet.",
    "jsonl/": "The same tables as JSON Lines. Plothole reads these when it imports the zip.",
    "data-dictionary.md": "What each column of each table means.",
    "guidelines.md": "The guidelines for annotators, in their latest version.",
    "protocol.toml": "What is judged: the error types, any severities, and the words on the annotators' screens.",
    "study.json": "The study's settings, its systems and judges, and any random sample or split.",
    "prompts.json": "The prompts of the systems and judges that were run in Plothole.",
    "history.jsonl": (
        "Facts that the report needs and that are not in the tables: costs, pay rates, consent texts, grouped answers "
        "to the entry questions, and unfinished work."
    ),
    "sentence-offsets.jsonl": "Where each sentence of each summary starts and ends, in code points.",
}

_INTRODUCTION = """\
# {name}

This is the release of a study in which raters judge {judges}.
It contains {summaries} by {systems}, with their annotations and the results.
It was made by Plothole {version}, a tool for annotating and scoring machine-written texts.

**To see the results, unpack the whole zip and open [site/index.html](site/index.html) in a browser.**"""

_MAIN_TABLE = """\
## Reproducing the main table

The main table is the ranking of systems. It is in [csv/ranking.csv](csv/ranking.csv), in [the report](report.md) and on
the site's first page. To compute it again from the annotations:

1. With Python 3.11 or later, install Plothole {version}: `pip install .` in its source folder, or from its wheel.
2. To start with an empty installation, set the environment variable `PLOTHOLE_HOME` to a new folder.
3. Save this zip as `study.zip`, and run these commands in the same folder. They do not call any model.

```sh
plothole import_annotations study.zip
plothole export ranking --output ranking.csv
```

The new `ranking.csv` has the same rows as `csv/ranking.csv`."""

_PSEUDONYMS = (
    "Anyone who worked in Plothole appears under a pseudonym. Imported raters keep the names that they had in the "
    "imported files."
)
_NAMES = (
    "**This zip was made with names.** Its tables show the team's usernames instead of pseudonyms, and admins' "
    "private reasons for excluding work. To publish the study, export a zip without names. The site and the figures "
    "use pseudonyms."
)
_SOURCES = (
    "The books themselves are not included. The tables include any passages that were quoted as evidence or for key "
    "events, and validators' comments. Of these, the site shows only the evidence, beside each annotation."
)


def readme_of(study: Study, members: Collection[str], chart_titles: dict[str, str], *, names: bool) -> str:
    """`members` are the paths of the zip's other files."""
    parts = [_introduction(study)]
    if study.credit:
        parts.append(f"Credit: {escape_markdown(study.credit)}")
    parts += [_NAMES if names else _PSEUDONYMS, _in_own_words(_SOURCES, study)]
    parts += ["## What each file is", _table("File or folder", _contents(study, members))]
    parts.append(_MAIN_TABLE.format(version=version("plothole")))

    tables = {name: table.about for name, table in TABLES.items() if f"csv/{name}.csv" in members}
    parts.append("## The tables")
    parts.append(
        "Each table is in both `csv/NAME.csv` and `jsonl/NAME.jsonl`. A table has no rows if the study has no such "
        "data. [data-dictionary.md](data-dictionary.md) explains the columns. In every study, the tables say "
        "`summary` for a text that was judged and `book` for its source."
    )
    parts.append(_table("Table", tables))
    if chart_titles:
        titles = {path: escape_markdown(title) for path, title in chart_titles.items()}
        parts += ["## The figures", _table("File", titles)]
    return "\n\n".join(parts) + "\n"


def _introduction(study: Study) -> str:
    summaries = study.summaries.count()
    systems = study.summaries.values("system").distinct().count()
    return _INTRODUCTION.format(
        name=escape_markdown(study.name),
        judges=escape_markdown(study.protocol.judges),
        summaries=quantity(summaries, escape_markdown(in_a_sentence(study.protocol.words.text))),
        systems=quantity(systems, "system"),
        version=version("plothole"),
    )


def _contents(study: Study, members: Collection[str]) -> dict[str, str]:
    present = {"README.md"}
    for member in members:
        first, slash, _rest = member.partition("/")
        present.add(first + slash)
    return {name: _in_own_words(about, study) for name, about in CONTENTS.items() if name in present}


def _in_own_words(text: str, study: Study) -> str:
    return reword(text, study.protocol.words, escape_markdown)


def _table(heading: str, rows: dict[str, str]) -> str:
    lines = [f"| {heading} | Contents |", "|---|---|"]
    lines += [f"| `{name}` | {about} |" for name, about in rows.items()]
    return "\n".join(lines)
