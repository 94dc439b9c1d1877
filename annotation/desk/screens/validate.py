"""The validation screen's draft: one entry for each annotation, known to the browser by a random key."""

from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.desk.screens.base import Screen
from annotation.desk.values import expect, one_of, text
from annotation.models import Annotation, Validation
from annotation.protocols import in_readers_language
from annotation.studies.sources import shows_source
from summarization.errors import Refused
from summarization.text.cleaning import normalize
from summarization.text.sentences import sentences_touched


class ValidateScreen(Screen):
    def context(self) -> dict[str, Any]:
        return {"verdicts": Validation.Verdict.choices, "reasons": Validation.reasons_in(self.task.study).items()}

    def page_data(self) -> dict[str, Any]:
        """Spans and questions alone, in reading order. Types, ids and order of creation would hint at the author."""
        items = []
        for key, item in self._asked.items():
            annotation = item.annotation
            question = " ".join(annotation.question.split())
            shown = {"key": key, "spans": self._shown_spans(annotation), "question": question}
            items.append(shown | self._what_the_protocol_adds(annotation))
        return {"asked": sorted(items, key=lambda item: (item["spans"], item["key"]))}

    def clean(self, key: str, value: Any) -> Any:
        one_of(key, self._keys, "annotation of this task")
        if value is None:  # taken back
            return None
        given = expect(expect(value, dict).get("reasons"), list)
        reasons = {one_of(reason, Validation.Reason.values, "reason") for reason in given}
        return {
            "verdict": one_of(value.get("verdict"), ["", *Validation.Verdict.values], "verdict"),
            "reasons": [reason for reason in Validation.Reason.values if reason in reasons],
            "comment": text(value.get("comment")),
        }

    def commit(self, values: dict[str, Any]) -> None:
        missing = [key for key in self._asked if not values.get(key, {}).get("verdict")]
        if missing:
            problem = ngettext(
                "A verdict is still needed on {count:,} annotation.",
                "A verdict is still needed on {count:,} annotations.",
                len(missing),
            )
            raise Refused(problem.format(count=len(missing)))
        for key, answer in values.items():
            item = self._items[key]
            if item.annotation.task.rater_id == self.task.rater_id and item.annotation.task_id != self.task.pk:
                raise Refused(_("This task contains one of your own annotations. Hand the task back."))
            item.verdict, item.reasons = answer["verdict"], answer["reasons"]
            item.comment = normalize(answer["comment"])
        Validation.objects.bulk_update(self._items.values(), ["verdict", "reasons", "comment"])
        # Or they would pass for validated if their marks came to count again.
        passed_over = [item.pk for key, item in self._items.items() if self._is_passed_over(key, item)]
        Validation.objects.filter(pk__in=passed_over).delete()

    def stored_values(self) -> dict[str, Any]:
        return {
            key: {"verdict": item.verdict, "reasons": item.reasons, "comment": item.comment}
            for key, item in self._items.items()
            if item.verdict
        }

    @cached_property
    def _keys(self) -> set[str]:
        """All that a save needs of the items."""
        return {key.hex for key in self.task.validations.values_list("key", flat=True)}

    @cached_property
    def _items(self) -> dict[str, Validation]:
        items = self.task.validations.select_related("annotation__task").defer("annotation__task__draft")
        return {item.key.hex: item for item in items}

    @property
    def _asked(self) -> dict[str, Validation]:
        return {key: item for key, item in self._items.items() if self._is_asked(key, item)}

    def _is_asked(self, key: str, item: Validation) -> bool:
        is_replaced = item.annotation.standing == Annotation.Standing.REPLACED
        return not (is_replaced or self._is_passed_over(key, item))

    def _is_passed_over(self, key: str, item: Validation) -> bool:
        """Its mark was excluded before they came to it."""
        is_excluded = item.annotation.task.exclusion and item.annotation.task_id != self.task.pk
        return bool(is_excluded) and key not in self.task.draft and not item.verdict

    def _what_the_protocol_adds(self, annotation: Annotation) -> dict[str, Any]:
        """Where a note needs no question, its types and severity are all that it claims."""
        added: dict[str, Any] = {}
        if not self.task.study.protocol.needs_question:
            labels = [*(error_type.name for error_type in annotation.types.all()), annotation.severity]
            added["labels"] = [in_readers_language(label) for label in labels if label]
        if shows_source(self.task):
            added["evidence"] = annotation.found_evidence
        return added

    def _shown_spans(self, annotation: Annotation) -> list[tuple[int, int]]:
        spans = annotation.spans
        return sorted(set(map(self._widened, spans) if self.task.study.widen_spans else spans))

    def _widened(self, span: tuple[int, int]) -> tuple[int, int]:
        sentences = self.task.summary.sentences
        touched = sentences_touched(sentences, *span)
        return (sentences[touched[0]][0], sentences[touched[-1]][1]) if touched else span
