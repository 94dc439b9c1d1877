"""From a system and a judge to a run that revises the one's summaries from the other's questions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from annotation.models import Annotation, Rater, Study
from annotation.studies.books import books_in
from annotation.studies.contents import own_system
from scoring.analysis.study_evaluation import identities_of
from scoring.analysis.tuning import TUNED_LABEL, label_of
from scoring.models import Revision
from scoring.revision.running import JOB
from summarization.common.database import exclusively
from summarization.errors import Refused
from summarization.library import get_tokenizer
from summarization.llm.endpoint import Endpoint
from summarization.llm.json_replies import MAX_ATTEMPTS
from summarization.methods import REVISE, SHORTEST_SUMMARY, revise
from summarization.methods.recipe import Forecast, SystemOptions, Workload
from summarization.methods.revise import Question
from summarization.models import NAME_LENGTH, Run, Summary, System
from summarization.runs.asked_books import ask_for
from summarization.runs.control import check_budget, prepare_run
from summarization.runs.estimates import describe
from summarization.runs.ledger import paid_for
from summarization.summarizing import find_books, save_system
from summarization.systems import recipe_of, with_settings
from summarization.text.markup import as_seen
from summarization.text.sentences import sentences_under

ROUNDS = 3  # looking up, revising and verifying


@dataclass(frozen=True)
class RevisionOrder:
    name: str
    original: System
    judge: Rater
    endpoint: Endpoint
    books: Sequence[str] = ()  # keys; if empty, all
    summary_tokens: int | None = None
    temperature: float | None = None
    effort: str = ""
    prompts: Mapping[str, str] | None = None
    budget: float | None = None
    batch_api: bool = False


@dataclass(frozen=True)
class RevisionPlan:
    order: RevisionOrder
    system: System
    new: list[Revision]
    books: list[int]
    estimate: str
    notes: list[str]

    def prepare(self) -> Run:
        order = self.order
        with exclusively("library"):
            save_system(self.system)
            for revision in self.new:
                revision.system = self.system
            Revision.objects.bulk_create(self.new, ignore_conflicts=True)
            title = _("Revise {original} as {system}").format(original=order.original, system=self.system)
            asked = ask_for(JOB, self.system, self.books)
            return prepare_run(
                JOB, self.system, title, order.endpoint, order.budget, "", batch_api=order.batch_api, **asked
            )


def find_judge(name: str, original: System, study: Study | None) -> Rater:
    judges = Rater.objects.filter(source=Rater.Source.JUDGE, tasks__summary__system=original).distinct()
    if study:
        judges = judges.filter(study=study)
    found = list(judges.filter(name=name).select_related("study"))
    if len(found) > 1:
        slugs = ", ".join(judge.study.slug for judge in found)
        raise Refused(_("Say which study with --study: {slugs}.").format(slugs=slugs))
    if not found:
        known = ", ".join(sorted({judge.name for judge in judges})) or _("none")
        message = _("No judge “{name}” has read “{system}”. These judges have read it: {known}.")
        raise Refused(message.format(name=name, system=original, known=known))
    return found[0]


def plan_revision(order: RevisionOrder) -> RevisionPlan:
    """It stores nothing."""
    check_budget(order.endpoint, order.budget)
    system = _system_named(order)
    options = SystemOptions(summary_tokens=_limit(order, system), temperature=order.temperature, effort=order.effort)
    with_settings(system, REVISE, order.endpoint, options, order.prompts)
    earlier = list(Revision.objects.filter(system=system.pk or 0).select_related("original__system"))
    _check_same_origin(order, system, earlier)
    originals, notes = _originals(order)
    questions, without_question = _questions(order.judge, originals)
    if not questions:
        message = _("“{judge}” asked no question about these summaries, so there is nothing to revise.")
        raise Refused(message.format(judge=order.judge))
    if without_question:
        notes.append(_("Annotations skipped because they have no question: {count:,}.").format(count=without_question))

    taken = {revision.original_id for revision in earlier}
    new = [_revision(order.judge, one, questions.get(one.pk, [])) for one in originals if one.pk not in taken]
    books = [original.book_id for original in originals]
    to_do = set(ask_for(JOB, system, books)["books"])
    forecast = _forecast(system, [revision for revision in earlier + new if revision.original.book_id in to_do])
    estimate = describe([(forecast, order.endpoint)], batch_api=order.batch_api, effort=order.effort)
    return RevisionPlan(order, system, new, books, estimate, notes)


def _system_named(order: RevisionOrder) -> System:
    """The study's own, or the library's if an earlier release began it there."""
    own = own_system(order.judge.study, order.name)
    begun = System.objects.filter(name=own.name, study_slug="", revisions__study=order.judge.study)
    return own if own.pk else begun.first() or own


def _revision(judge: Rater, original: Summary, questions: list[Question]) -> Revision:
    earlier = original.labels.filter(name=TUNED_LABEL).values_list("value", flat=True)
    tuned_to = label_of([*earlier, *identities_of(judge)])
    if len(tuned_to) > NAME_LENGTH:
        message = _("The names of the chosen judges are too long. Together they may have at most {limit} characters.")
        raise Refused(message.format(limit=NAME_LENGTH))
    return Revision(
        original=original,
        sentences=original.sentences,
        study=judge.study,
        judge_name=judge.name,
        tuned_to=tuned_to,
        questions=questions,
    )


def _limit(order: RevisionOrder, system: System) -> int:
    """The original's. Imported summaries have none on record, so their longest stands for it."""
    recorded = order.original.settings.get("summary_tokens")
    if recorded and order.summary_tokens not in (None, recorded):
        message = _("A revision keeps the limit of “{system}”, which is {limit} tokens.")
        raise Refused(message.format(system=order.original, limit=recorded))
    if known := recorded or order.summary_tokens or system.settings.get("summary_tokens"):
        return known
    texts = order.original.summaries.values_list("text", flat=True).iterator(200)
    return max([SHORTEST_SUMMARY, *map(get_tokenizer().count, texts)])


def _check_same_origin(order: RevisionOrder, system: System, earlier: list[Revision]) -> None:
    for revision in earlier:
        origin = revision.original.system, revision.study_id, revision.judge_name
        if origin != (order.original, order.judge.study_id, order.judge.name):
            message = _(
                "“{system}” is already a revision of {original}, based on the questions of {judge}. Choose another "
                "name."
            )
            raise Refused(message.format(system=system, original=revision.original.system, judge=revision.judge_name))


def _originals(order: RevisionOrder) -> tuple[list[Summary], list[str]]:
    """With notes on those that cannot be revised."""
    study = order.judge.study
    summaries = order.original.summaries.all()
    if order.books:
        summaries = summaries.filter(book__in=find_books(order.books, books_in(study)))
    readings = order.judge.tasks.readings().filter(summary__in=study.summaries)
    read = summaries.filter(pk__in=readings.values("summary"))
    originals = list(read.filter(book__content__isnull=False).order_by("pk"))
    if not read.exists():
        raise Refused(_("“{judge}” has read none of these summaries.").format(judge=order.judge))
    if not originals:
        raise Refused(
            _(
                "Revising needs the books’ text, but none of these books has it. Add their files under Set up, then "
                "Contents."
            )
        )
    notes = []
    if count := (len(set(order.books)) or summaries.count()) - read.count():
        notes.append(_("Books left out because the judge has not read their summaries: {count:,}.").format(count=count))
    if count := read.count() - len(originals):
        notes.append(_("Books left out because they have no text: {count:,}.").format(count=count))
    return originals, notes


def _questions(judge: Rater, originals: list[Summary]) -> tuple[dict[int, list[Question]], int]:
    """By summary, in reading order. With how many marks have no question, or no place in the text."""
    by_id = {original.pk: original for original in originals}
    marks = Annotation.objects.in_results().filter(task__rater=judge, task__summary__system=originals[0].system_id)
    questions = defaultdict(list)
    passed_over = 0
    for mark in marks.select_related("task").defer("task__draft").order_by("start", "pk"):
        summary = mark.task.summary_id
        if summary in by_id and mark.question and mark.spans:
            places = sorted(sentences_under(by_id[summary].sentences, mark.spans))
            quote = as_seen(by_id[summary].text, *mark.spans[0])
            questions[summary].append(Question(sentences=places, quote=quote, text=mark.question))
        elif summary in by_id:
            passed_over += 1
    return dict(questions), passed_over


def _forecast(system: System, revisions: list[Revision]) -> Forecast:
    recipe, total = recipe_of(system), Forecast()
    done = set(Summary.objects.filter(system=system.pk or 0).values_list("book", flat=True))
    paid = paid_for(Run.objects.filter(job=JOB, system=system.pk or 0))
    for revision in revisions:
        original = revision.original
        if revision.questions and original.book_id not in done:
            whole = revise.estimate(recipe, recipe.tokenizer.count(original.text), len(revision.questions))
            likely = whole.less(paid.get(original.book_id, Workload()))
            total = total.plus(Forecast(likely, likely.at_worst(MAX_ATTEMPTS), ROUNDS))
    return total
