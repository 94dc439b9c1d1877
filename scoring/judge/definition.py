"""Defining a judge run. The same model, mode and prompt give the same run; anything else stands beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from annotation.models import Rater, Study
from annotation.studies.setup import protocol_today
from scoring.judge.examples import keys_in_test, validated_examples
from scoring.judge.followers import at_threshold
from scoring.judge.kinds import PAPER_MODE
from scoring.judge.names import check_name, free_name
from scoring.judge.prompting import (
    JudgeOptions,
    JudgePrompt,
    build_prompt,
    choose_mode,
    is_same_prompt,
)
from scoring.judge.quoting import quoted_in
from scoring.judge.twins import means_sentence_judge, twins_in_any_wording, twins_of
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
    warnings: list[str] = field(default_factory=list)


def define_judge(study: Study, model: str, options: JudgeOptions) -> Definition:
    """The run that has these settings, or a new unsaved one."""
    protocol = protocol_today(study)
    name = clean_name(options.name, "judge run") if options.name else ""
    options = _with_frozen_examples(study, options, name)
    mode = choose_mode(protocol, options)
    examples = validated_examples(study) if options.study_examples else {}

    def in_mode(mode: str) -> tuple[Judge, JudgePrompt]:
        prompt = build_prompt(protocol, study.language, mode, options, list(examples.values()))
        return _unsaved_judge(study, model, options, prompt), prompt

    wanted, prompt = in_mode(mode)
    default_template = wanted.template
    leaves_mode_open = not (options.mode or options.template) and options.threshold is None
    if leaves_mode_open and protocol.is_coherence and means_sentence_judge(study, in_mode(PAPER_MODE)[0], wanted, name):
        wanted, prompt = in_mode(PAPER_MODE)

    # With a threshold, a new name is for the judge that it makes of an existing one, which costs no call.
    own_name = name if options.threshold is None else ""
    twins = twins_of(study, wanted) if options.template else twins_in_any_wording(study, wanted, own_name)
    twins.sort(key=lambda twin: twin.rater.name != options.continues)
    definition = Definition(wanted, set(examples), prompt.threshold)
    _settle_identity(definition, study, twins, name)
    if options.template and definition.example_books and not definition.judge.is_custom:
        # A built-in prompt that came back as text. Its examples' books are known, so only the rest is searched.
        prompt = build_prompt(protocol, study.language, prompt.mode, JudgeOptions())
    quoted = quoted_in(prompt.written_by_people, study.summaries.values_list("book", "text").iterator())
    definition.example_books |= quoted
    definition.warnings = [*_on_quoted_books(definition, quoted), *_on_identity(definition, options, default_template)]
    return definition


def save_judge(definition: Definition) -> None:
    judge, study = definition.judge, definition.judge.rater.study
    with study.locked():
        if judge.rater.pk is None:
            _save_new(definition)
        definition.judge.example_books.add(*definition.example_books)
        if definition.threshold is not None:
            at_threshold(definition.judge.rater, definition.threshold, definition.follower_name)


def correct_model(judge: Judge, model: str) -> None:
    """For a judge that has no reply yet. A name that was made from the model's follows it."""
    rater = judge.rater
    has_usual_name = rater.name == _usual_name(judge)
    judge.model = model
    judge.save(update_fields=["model"])
    if has_usual_name:
        rater.name = free_name(rater.study, _usual_name(judge))
        rater.save(update_fields=["name"])


def _save_new(definition: Definition) -> None:
    judge, study = definition.judge, definition.judge.rater.study
    for twin in twins_of(study, judge):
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


def _with_frozen_examples(study: Study, options: JudgeOptions, name: str) -> JudgeOptions:
    """Other examples would be chosen after a split or more validation. A judge that is named keeps its own."""
    named = Judge.objects.filter(rater__study=study, rater__name=name, is_custom=False).exclude(example_books=None)
    if options.study_examples and not options.template and (judge := named.first()):
        return replace(options, study_examples=False, template=judge.template)
    return options


def _on_quoted_books(definition: Definition, quoted: set[int]) -> Iterator[str]:
    for book in Book.objects.filter(pk__in=quoted):
        yield _("The prompt quotes a summary of “{book}”, so that book is left out.").format(book=book)
    books = Book.objects.filter(pk__in=definition.example_books)
    if keys := keys_in_test(definition.judge.rater.study, books):
        warning = _("The prompt has examples from the test part: {books}. The judge skips those books.")
        yield warning.format(books=", ".join(keys))


def _on_identity(definition: Definition, options: JudgeOptions, default_template: str) -> Iterator[str]:
    """Where the judge is not the one that its user might expect."""
    judge, study = definition.judge, definition.judge.rater.study
    if not is_same_prompt(judge.template, default_template, study.language):
        warning = _(
            "This continues the judge “{judge}”, which keeps its own prompt. "
            "To start a judge with the current graded prompt, give it a new name."
        )
        yield warning.format(judge=judge)
    if options.study_examples and judge.rater.pk is None:
        for other in Judge.objects.filter(rater__study=study, model=judge.model, is_custom=False):
            if keys_in_test(study, other.example_books.all()):
                warning = _(
                    "This starts a new judge, because “{judge}” has examples from the test part. To continue with "
                    "that judge, enter its name."
                )
                yield warning.format(judge=other)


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
    wanted.rater = Rater(study=study, source=Rater.Source.JUDGE, name=name or free_name(study, _usual_name(wanted)))


def _usual_name(judge: Judge) -> str:
    return judge.model if judge.mode == PAPER_MODE else f"{judge.model}-{judge.mode}"
