"""The annotation screen's draft: one entry for each note, which becomes an annotation on submission."""

from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from annotation.desk import drafts
from annotation.desk.screens.base import Screen
from annotation.desk.values import expect, one_of, text
from annotation.models import Annotation, Task
from annotation.protocols.base import MESSAGES, Protocol
from annotation.studies import sources
from annotation.studies.annotations import check_span, retire, store_annotations, wording_of
from annotation.studies.gate import marked_sentences, score_practice
from annotation.studies.practice import reference_annotations
from summarization.errors import Refused
from summarization.text.cleaning import normalize, storable
from summarization.text.markup import as_seen
from summarization.text.sentences import sentences_under, span_fields


class AnnotateScreen(Screen):
    scripts = (
        *Screen.scripts,
        "selecting",
        "margin",
        "annotate/editor",
        "annotate/form",
        "annotate/notes",
        "annotate/reading",
        "annotate/shortcuts",
        "annotate/undo",
    )

    def context(self) -> dict[str, Any]:
        if not self._shows_the_reference:
            return {}
        scores = score_practice(self.task.study, Task.objects.filter(pk=self.task.pk))
        return {"score": scores.get(self.task.rater_id)}

    def page_data(self) -> dict[str, Any]:
        data = {"sentences": self.task.summary.sentences, "needsQuestion": self._protocol.needs_question}
        if self._shows_the_reference:
            own = marked_sentences(Task.objects.filter(pk=self.task.pk))[self.task.pk]
            data["reference"] = [self._answer(answer, own) for answer in reference_annotations(self.task)]
        return data

    def clean(self, key: str, value: Any) -> Any:
        if value is None:  # deleted
            return None
        spans = _spans(expect(value, dict).get("spans"))
        if len(spans) not in (1, 2):
            raise Refused(_("An annotation must have one or two spans."))
        for span in spans:
            check_span(self.task.summary.text, span["start"], span["end"], storable(span["quote"]))
        types = {one_of(pk, self._type_ids, "error type") for pk in expect(value.get("types"), list)}
        note = {"spans": spans, "question": text(value.get("question")), "types": sorted(types)}
        if severity := value.get("severity"):
            note["severity"] = one_of(severity, self._protocol.severities, "severity")
        if evidence := value.get("evidence"):
            note["evidence"] = self._checked_evidence(key, _spans(evidence))
        return note

    def commit(self, values: dict[str, Any]) -> None:
        for key, note in values.items():
            self.clean(key, note)  # a type may have been deleted since
            span = note["spans"][0]
            quote = as_seen(self.task.summary.text, span["start"], span["end"])[:60]
            if self._protocol.needs_question and not note["question"].strip():
                problem = _("The annotation on “{quote}” has no question. Write one, or delete the annotation.")
                raise Refused(problem.format(quote=quote))
            if not note["types"]:
                raise Refused(_("The annotation on “{quote}” has no type. Pick at least one.").format(quote=quote))
            if self._protocol.severities and not note.get("severity"):
                raise Refused(_("The annotation on “{quote}” has no severity. Pick one.").format(quote=quote))
        new = {key: (self._build(key, note), note["types"]) for key, note in values.items()}
        for old in _current(self.task):
            if old.note in new and self._as_validated(*new[old.note]) == self._as_validated(old, _type_ids_of(old)):
                same, types = new.pop(old.note)
                old.types.set(types)
                old.severity = same.severity
                old.save(update_fields=["severity"])
            else:
                retire(old)
        store_annotations(list(new.values()))

    def stored_values(self) -> dict[str, Any]:
        notes: dict[str, Any] = dict.fromkeys(self.task.draft.keys() - MESSAGES)
        summary = self.task.summary.text
        for annotation in _current(self.task):
            if not annotation.note:  # it was imported
                annotation.note = f"note:{annotation.pk}"
                annotation.save(update_fields=["note"])
            spans = [{"start": start, "end": end, "quote": summary[start:end]} for start, end in annotation.spans]
            types = _type_ids_of(annotation)
            note = {"spans": spans, "question": annotation.question, "types": types}
            extras = {"severity": annotation.severity, "evidence": annotation.found_evidence}
            notes[annotation.note] = note | {name: value for name, value in extras.items() if value}
        return notes

    @property
    def _shows_the_reference(self) -> bool:
        return self.task.purpose == Task.Purpose.PRACTICE and self.task.is_done

    def _answer(self, answer: Annotation, marked: set[int]) -> dict[str, Any]:
        is_found = bool(marked & sentences_under(self.task.summary.sentences, answer.spans))
        types = [error_type.pk for error_type in answer.types.all()]
        return {"spans": answer.spans, "question": answer.question, "types": types, "isFound": is_found}

    def _build(self, key: str, note: dict[str, Any]) -> Annotation:
        fields = span_fields(self.task.summary.text, [(span["start"], span["end"]) for span in note["spans"]])
        fields |= {"severity": note.get("severity", ""), "evidence": note.get("evidence", [])}
        question = normalize(note["question"])
        return Annotation(study_id=self.task.study_id, task=self.task, note=key, question=question, **fields)

    def _as_validated(self, annotation: Annotation, types: list[int]) -> object:
        """If any of this changes, verdicts on it no longer count. Validators see types where a question is optional."""
        labels = () if self._protocol.needs_question else (types, annotation.severity)
        return wording_of(annotation), annotation.found_evidence, labels

    def _checked_evidence(self, key: str, passages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if len(passages) > sources.MOST_EVIDENCE:
            raise Refused(
                _("An annotation can have at most {most} passages of the source.").format(most=sources.MOST_EVIDENCE)
            )
        known = drafts.values_of(self.task.draft).get(key, {}).get("evidence", [])
        for passage in passages:
            if not self._protocol.shows_source:
                raise Refused(_("This study shows no source."))
            if passage not in known:
                sources.check_evidence(self.task, **passage)
        return passages

    @cached_property
    def _protocol(self) -> Protocol:
        return self.task.study.protocol

    @cached_property
    def _type_ids(self) -> set[int]:
        return set(self.task.study.error_types.values_list("pk", flat=True))


def _spans(given: Any) -> list[dict[str, Any]]:
    kinds = {"start": int, "end": int, "quote": str}
    spans = [expect(span, dict) for span in expect(given, list)]
    return [{name: expect(span.get(name), kind) for name, kind in kinds.items()} for span in spans]


def _current(task: Task) -> list[Annotation]:
    """Those that the desk can show. An imported one with no place in the text is left alone."""
    located = task.annotations.exclude(anchoring=Annotation.Anchoring.UNLOCATED)
    return list(located.filter(standing=Annotation.Standing.CURRENT).prefetch_related("labels"))


def _type_ids_of(annotation: Annotation) -> list[int]:
    return sorted(label.error_type_id for label in annotation.labels.all())
