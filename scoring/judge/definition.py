"""Defining a judge run. The same model, mode and prompt give the same run; anything else stands beside it."""

from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from annotation.models import Rater, Study
from annotation.studies.setup import protocol_today
from scoring.judge.examples import validated_examples
from scoring.judge.followers import at_threshold
from scoring.judge.kinds import PAPER_MODE
from scoring.judge.names import check_name, free_name
from scoring.judge.prompting import (
    JudgeOptions,
    JudgePrompt,
    build_prompt,
    choose_mode,
    in_todays_wording,
    is_same_prompt,
)
from scoring.judge.quoting import quoted_in
from scoring.models import Grader, Judge
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.models import Book


@dataclass
class Definition:
    judge: Judge
    example_books: set[int]
    threshold: float | None = None
    follower_name: str = ""  # for the judge that another threshold makes of this one
    quoted_books: list[Book] = field(default_factory=list)  # among `example_books`
    is_unlike_a_new_one: bool = False  # an existing judge, whose mode or prompt is no longer the default

    @property
    def warnings(self) -> list[str]:
        warning = _("The prompt quotes a summary of “{book}”, so that book is left out.")
        warnings = [warning.format(book=book) for book in self.quoted_books]
        if self.is_unlike_a_new_one:
            warning = _(
                "This continues the judge “{judge}”, which keeps its own prompt. "
                "To start a judge with the current graded prompt, give it a new name."
            )
            warnings.append(warning.format(judge=self.judge))
        return warnings


def define_judge(study: Study, model: str, options: JudgeOptions) -> Definition:
    """The run that has these settings, or a new unsaved one."""
    protocol = protocol_today(study)
    mode = choose_mode(protocol, options)
    examples = validated_examples(study) if options.study_examples else {}
    name = clean_name(options.name, "judge run") if options.name else ""

    def in_mode(mode: str) -> tuple[Judge, JudgePrompt]:
        prompt = build_prompt(protocol, study.language, mode, options, list(examples.values()))
        return _unsaved_judge(study, model, options, prompt), prompt

    wanted, prompt = in_mode(mode)
    default_template = wanted.template
    leaves_mode_open = not (options.mode or options.template) and options.threshold is None
    if leaves_mode_open and protocol.is_coherence and _resumes(study, in_mode(PAPER_MODE)[0], wanted, name):
        wanted, prompt = in_mode(PAPER_MODE)

    twins = _twins(study, wanted, any_wording=not options.template)
    twins.sort(key=lambda twin: twin.rater.name != options.continues)
    definition = Definition(wanted, set(examples), prompt.threshold)
    _settle_identity(definition, study, twins, name)
    definition.is_unlike_a_new_one = not is_same_prompt(definition.judge.template, default_template, study.language)
    quoted = quoted_in(prompt.written_by_people, study.summaries.values_list("book", "text").iterator())
    definition.quoted_books = list(Book.objects.filter(pk__in=quoted))
    definition.example_books |= quoted
    return definition


def save_judge(definition: Definition) -> None:
    judge, study = definition.judge, definition.judge.rater.study
    with study.locked():
        if judge.rater.pk is None:
            _save_new(definition)
        definition.judge.example_books.add(*definition.example_books)
        if definition.threshold is not None:
            at_threshold(definition.judge.rater, definition.threshold, definition.follower_name)


def _save_new(definition: Definition) -> None:
    judge, study = definition.judge, definition.judge.rater.study
    for twin in _twins(study, judge):
        if twin.rater.name == judge.rater.name:  # from a command that started at the same moment
            definition.judge = twin
            return
    if study.raters.filter(name=judge.rater.name).exists():
        message = _("Another run has just taken the name “{name}”. Start this one again.")
        raise Refused(message.format(name=judge.rater.name))
    judge.rater.save()
    judge.save()
    if definition.threshold is not None:
        Grader.objects.create(rater=judge.rater, threshold=definition.threshold)


def _unsaved_judge(study: Study, model: str, options: JudgeOptions, prompt: JudgePrompt) -> Judge:
    return Judge(
        model=model,
        mode=prompt.mode,
        temperature=options.temperature,
        effort=options.effort,
        template=prompt.template,
        is_custom=prompt.is_custom,
        type_ids=dict(study.error_types.values_list("name", "pk")),
    )


def _resumes(study: Study, by_sentence: Judge, graded: Judge, name: str) -> bool:
    """Whether a command that names no mode means a sentence judge, as it did in version 0.1: the older one wins."""
    twins = [*_twins(study, by_sentence), *_twins(study, graded)]
    meant = [twin for twin in twins if name in ("", twin.rater.name)]
    return bool(meant) and min(meant, key=lambda twin: twin.pk).mode == PAPER_MODE


def _settle_identity(definition: Definition, study: Study, twins: list[Judge], name: str) -> None:
    """A new name repeats a run, unless the threshold is new too: then it names the judge that this makes."""
    wanted = definition.judge
    alike = [twin for twin in twins if twin.threshold == definition.threshold]
    found = [twin for twin in twins if twin.rater.name == name] if name else alike or twins
    if name and twins and not (found or alike):
        found, definition.follower_name = twins, name
        is_there = twins[0].rater.followers.filter(rater__name=name, threshold=definition.threshold).exists()
        if not is_there:
            check_name(study, name)
    if found:
        definition.judge = found[0]
        definition.example_books = set(found[0].example_books.values_list("pk", flat=True))
        return
    if name:
        check_name(study, name)
    usual = wanted.model if wanted.mode == PAPER_MODE else f"{wanted.model}-{wanted.mode}"
    wanted.rater = Rater(study=study, source=Rater.Source.JUDGE, name=name or free_name(study, usual))


def _twins(study: Study, wanted: Judge, *, any_wording: bool = False) -> list[Judge]:
    """The judges with the same settings, the oldest first."""
    settings = {name: getattr(wanted, name) for name in ("model", "mode", "temperature", "effort")}
    twins = []
    for judge in Judge.objects.filter(rater__study=study, **settings).select_related("rater__grader").order_by("pk"):
        template = in_todays_wording(judge.template) if any_wording and not judge.is_custom else judge.template
        if is_same_prompt(template, wanted.template, study.language):
            twins.append(judge)
    return twins
