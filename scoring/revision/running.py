"""The job that revises one system's summaries."""

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.models import Rater
from scoring.analysis.tuning import TUNED_LABEL
from scoring.models import Revision
from summarization.common.database import in_database
from summarization.llm.json_replies import JsonAsker
from summarization.llm.messages import Ask, CallFailed
from summarization.methods import edits, revise
from summarization.methods.revise import Revised, Reviser
from summarization.models import Book, BookText, Run, SummaryLabel, System
from summarization.runs.jobs import Result, Save, Unit, failed
from summarization.summarizing import WritingJob, store_summary

JOB = "revise"


def finished(system: System) -> QuerySet[Revision]:
    return system.revisions.filter(original__book__in=system.summaries.values("book"))


class ReviseJob(WritingJob):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run
        self.revisions = self.system.revisions.select_related("original__book")

    @staticmethod
    def form_url(run: Run) -> str:
        revision = Revision.objects.filter(system=run.system_id or 0).first()
        judge = revision and Rater.objects.filter(study=revision.study_id, name=revision.judge_name).first()
        return reverse("judge-revise", args=[judge.study.slug, judge.pk]) if judge else ""

    @staticmethod
    def results(run: Run) -> list[Result]:
        revisions = list(finished(run.system)) if run.system else []
        if not (run.system and revisions):
            return []
        answers = [answer for revision in revisions for answer in revision.answers]
        outcomes = [change.get("rejected") for revision in revisions for change in revision.changes]
        counts = {
            _("Questions: {count:,}"): len(answers),
            _("Answered from the book: {count:,}"): sum(bool(answer["text"]) for answer in answers),
            _("Changes made: {count:,}"): outcomes.count(None),
            _("Changes left out, because the book does not support them: {count:,}"): outcomes.count(edits.UNSUPPORTED),
            _("Changes left out, because they would exceed the length limit: {count:,}"): outcomes.count(
                edits.TOO_LONG
            ),
            _("Changes left out, because they would remove too much text: {count:,}"): outcomes.count(edits.TOO_SHORT),
            _("Changes left out, because they overlap another change: {count:,}"): outcomes.count(edits.OVERLAPS),
            _("Changes left out, because they would break the formatting: {count:,}"): outcomes.count(
                edits.BREAKS_MARKUP
            ),
        }
        details = [line.format(count=count) for line, count in counts.items() if count]
        text = _(
            "The judge that asked the questions cannot fairly evaluate the result. Have annotators or another judge "
            "compare the two versions."
        )
        return [Result(text, run.system.get_absolute_url(), _("See the summaries."), details)]

    def units(self) -> list[Unit]:
        done = set(self.system.summaries.values_list("book", flat=True))
        units = []
        for revision in self.revisions:
            book = revision.original.book
            if book.pk not in self.book_ids:
                continue
            calls = revise.estimate(self.recipe, 0, len(revision.questions)).calls
            units.append(Unit(book, max(1, calls), done=book.pk in done))
        return units

    async def perform(self, book: Book, ask: Ask) -> Save:
        revision = await in_database(lambda: self.revisions.get(original__book=book))
        text = await in_database(lambda: BookText.objects.get(book=book).text)
        recipe, original = self.recipe, revision.original
        asker = JsonAsker(recipe.tokenizer, recipe.window, recipe.temperature, recipe.effort)
        sentences = edits.editable(original.text, revision.sentences)
        reviser = Reviser(recipe, asker, text, original.text, sentences)
        try:
            revised = await reviser.revise(revision.questions, ask)
        except CallFailed as failure:
            return failed(self.run, book, asker.failed_steps, str(failure))
        return lambda: self._store(revision, revised)

    def _store(self, revision: Revision, revised: Revised) -> str:
        original = revision.original
        summary = store_summary(self.system, original.book, revised.steps, original.language)
        revision.answers, revision.changes = revised.answers, revised.changes
        revision.save(update_fields=["answers", "changes"])
        # The original's labels come along, so that a filter such as a genre keeps both.
        labels = dict(original.labels.values_list("name", "value"))
        labels[TUNED_LABEL] = revision.tuned_to
        rows = [SummaryLabel(summary=summary, name=name, value=value) for name, value in labels.items()]
        SummaryLabel.objects.bulk_create(rows, ignore_conflicts=True)
        return ""
