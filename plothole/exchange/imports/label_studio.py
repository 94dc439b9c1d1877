"""Label Studio's JSON export: spans with questions and types, or the release's side-by-side comparisons."""

import re
from collections import Counter
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from plothole.exchange.imports import batch as b
from plothole.exchange.imports.batch import need, texts
from plothole.exchange.imports.label_studio_spans import annotations_in
from scoring.analysis.readings import RaterKey
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.text.cleaning import storable

_ADDRESS = re.compile(r"(?:/data/|/storage-data/|(?:https?|s3|gs|azure-blob)://)\S+")
_TAKEN = ("book", "title", "system", "language")
_CRITERIA = {"detail": "detail", "structure": "structure", "logic": "logic", "preference": "overall"}
_CHOICES = {"Summary 1": "a", "Summary 2": "b", "Draw": "tie"}
_REMARKS = {
    "contradiction_comments": "contradictions",
    "omission_summary_1_comments": "missing_from_a",
    "omission_summary_2_comments": "missing_from_b",
}


def looks_like_export(content: Any) -> bool:
    return isinstance(content, list) and bool(content) and isinstance(content[0], dict) and "data" in content[0]


def looks_like_json_min(content: Any) -> bool:
    return (
        isinstance(content, list) and bool(content) and isinstance(content[0], dict) and "annotation_id" in content[0]
    )


def read_export(batch: b.Batch, name: str, tasks: list[Any], options: b.ImportOptions) -> None:
    remarks: Counter[str] = Counter()
    for number, task in enumerate(tasks, start=1):
        with batch.at(_("{file}, task {number}").format(file=name, number=number)) as where:
            data = need(need(task, dict, _("The task")).get("data"), dict, "“data”")
            book = clean_name(str(data.get("book") or data.get("title") or f"task-{task.get('id', number)}"), "book")
            passes = _passes(task, options, remarks)
            if "summary_1" in data:
                batch.comparisons += [_comparison(where, book, rater, data, p["result"]) for rater, p in passes.items()]
                continue
            system = str(data.get("system") or "").strip() or options.system
            if not system:
                raise Refused(_("Label Studio's export names no system. Give the system's name."))
            summary_key = b.SummaryKey.named(book, system)
            field = "summary" if "summary" in data else "text"
            raw = need(data.get(field), str, _("The task's “summary” or “text”"))
            if _ADDRESS.fullmatch(raw.strip()):
                raise Refused(_("The export has only an upload’s address, not its text. Put the text into the task."))
            batch.summaries.append(b.SummaryRecord(where, summary_key, raw, language=str(data.get("language") or "")))
            others = [key[:40] for key in data if key not in (*_TAKEN, field)]
            remarks.update(_("the task’s “{key}” is not imported").format(key=key) for key in others)
            for rater, found in passes.items():
                rater_key, seconds = RaterKey("human", rater), found.get("lead_time")
                seconds = round(seconds) if isinstance(seconds, int | float) and 0 < seconds < 1e7 else 0
                batch.readings.append(b.ReadingRecord(where, summary_key, rater_key, active_seconds=seconds))
                for parts in annotations_in(found["result"], data, field, remarks):
                    batch.annotations.append(b.AnnotationRecord(where, summary_key, rater_key, *parts))
    for remark, count in remarks.items():
        note = ngettext("{file}: {remark} ({count:,} time).", "{file}: {remark} ({count:,} times).", count)
        batch.notes.append(storable(note.format(file=name, remark=remark, count=count)))


def _passes(task: dict[str, Any], options: b.ImportOptions, remarks: Counter[str]) -> dict[str, dict[str, Any]]:
    """By rater. Skipped ones are no work. Of one person's several, the last stands."""
    given = need(task.get("annotations", task.get("completions", [])), list, "“annotations”")
    if task.get("drafts"):
        remarks[_("a task’s drafts are left out")] += 1
    if task.get("predictions"):
        remarks[_("a task’s predictions are left out")] += 1
    passes = {}
    for found in (need(one, dict, _("An annotation")) for one in given):
        if found.get("was_cancelled"):
            remarks[_("a task that the annotator skipped is left out")] += 1
            continue
        person = found.get("completed_by", 0)
        person = person.get("id", 0) if isinstance(person, dict) else person
        results = [need(result, dict, _("A result")) for result in need(found.get("result"), list, "“result”")]
        name = options.rater if options.rater and len(given) == 1 else f"{options.rater or 'label-studio'}-{person}"
        name = clean_name(name, "rater")
        if name in passes:
            remarks[_("where someone annotated a task more than once, the earlier work is left out")] += 1
        passes[name] = found | {"result": results}
    return passes


def _comparison(
    where: str, book: str, rater: str, data: dict[str, Any], results: list[dict[str, Any]]
) -> b.ComparisonRecord:
    answers = {}
    for result in results:
        value = need(result.get("value"), dict, "“value”")
        answers[str(result.get("from_name"))] = "\n".join(
            texts(value.get("choices", value.get("text")), _("An answer"))
        )
    choices = {}
    for key, criterion in _CRITERIA.items():
        if key in answers:
            if answers[key] not in _CHOICES:
                raise Refused(_("“{value}” is not a known choice.").format(value=answers[key][:40]))
            choices[criterion] = _CHOICES[answers[key]], answers.get(f"{key}_comments") or answers.get("thoughts", "")
    remarks = {ours: answers[theirs] for theirs, ours in _REMARKS.items() if answers.get(theirs)}
    sides = need(data["summary_1"], str, "“summary_1”"), need(data.get("summary_2"), str, "“summary_2”")
    return b.ComparisonRecord(where, book, rater, sides, choices, remarks, by_text=True)
