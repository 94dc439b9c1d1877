"""The JSON shapes of the BooookScore release, so that scripts written for it can read a study."""

import json
from collections.abc import Iterator
from typing import IO, Any

from django.db.models import Prefetch
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import Annotation, Rater, Study, Task
from plothole.exchange.exports.selection import Selection, check_filters
from summarization.common.database import snapshot
from summarization.errors import Refused

AnnotatedTask = tuple[Task, list[Annotation]]
_NO_FILTER = {
    "source": gettext_noop("The authors' formats cannot be filtered by source."),
    "type": gettext_noop("The authors' formats cannot be filtered by type."),
    "status": gettext_noop("The authors' formats cannot be filtered by status."),
}


def write_authors_format(out: IO[bytes], name: str, selection: Selection) -> None:
    study = selection.study
    assert study is not None
    check_filters(selection)
    if extra := selection.filters.keys() - {"system", "rater"}:
        raise Refused(_(_NO_FILTER[min(extra)]))
    if selection.is_narrowed:
        raise Refused(_("The authors' formats cannot be filtered by book."))
    systems = [selection.filters["system"]] if "system" in selection.filters else [s.name for s in study.systems.all()]
    if len(systems) != 1:
        raise Refused(_("The authors' formats have one system in each file. Choose a system."))
    with snapshot():
        content = SHAPES[name](study, systems[0], selection.filters.get("rater", ""))
    out.write(json.dumps(content, indent=1).encode())


def _summaries(study: Study, system: str, rater: str) -> dict[str, Any]:
    return dict(study.summaries.filter(system__name=system).order_by("pk").values_list("book__key", "text"))


def _judge(study: Study, system: str, rater: str) -> dict[str, Any]:
    """Flagged sentences only. A book with a failed sentence is left out, as this shape would call that one clean."""
    readings = [r for r in _readings(study, system, Rater.Source.JUDGE, rater) if not r[0].failed_sentences.all()]
    # A dictionary cannot hold one sentence twice; for that, the release uses a list.
    repeats = any(len({a.quote for a in marks}) < len(marks) for _task, marks in readings)
    content: dict[str, Any] = {}
    for task, marks in readings:
        flagged = [(a.quote, {"questions": a.question, "types": _types(a)}) for a in marks]
        content[task.summary.book.key] = ([{"span": s, **v} for s, v in flagged] if repeats else dict(flagged)) or None
    return content


def _human(study: Study, system: str, rater: str) -> dict[str, Any]:
    return {
        task.summary.book.key: {
            "summary": task.summary.text,
            "singles": [
                {"id": a.public_id, "span": a.quote, "questions": a.question, "labels": _types(a)}
                for a in marks
                if not a.quote_2
            ],
            "relations": [
                {"id_a": f"{a.public_id}-a", "id_b": f"{a.public_id}-b", "span_a": a.quote, "span_b": a.quote_2}
                | {"shared_questions": a.question, "same": True, "shared_labels": _types(a)}
                for a in marks
                if a.quote_2
            ],
        }
        for task, marks in _readings(study, system, Rater.Source.HUMAN, rater)
    }


def _readings(study: Study, system: str, source: str, rater: str) -> Iterator[AnnotatedTask]:
    tasks = study.tasks.readings().filter(summary__system__name=system, rater__source=source)
    if study.raters.filter(name=rater).exists():
        tasks = tasks.filter(rater__name=rater)
    if tasks.count() > tasks.values("summary").distinct().count():
        raise Refused(
            _("The authors' formats allow one rater for each book, but some books have several. Choose a rater.")
        )
    counted = Prefetch("annotations", Annotation.objects.in_results().order_by("pk"))
    tasks = tasks.select_related("summary__book").prefetch_related(counted, "annotations__types", "failed_sentences")
    for task in tasks.order_by("summary"):
        yield task, list(task.annotations.all())


def _types(annotation: Annotation) -> list[str]:
    return [error_type.name for error_type in annotation.types.all()]


SHAPES = {"authors_summaries": _summaries, "authors_judge": _judge, "authors_human": _human}
