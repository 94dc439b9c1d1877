"""Defining a judge run. The same model, mode and prompt give the same run; anything else stands beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from annotation.models import Rater, Study
from annotation.protocols import in_readers_language
from scoring.judge.examples import validated_examples
from scoring.judge.followers import at_threshold
from scoring.judge.kinds import DEFAULT_MODE, KINDS, RECOMMENDED_MODE, mode_of, threshold_for
from scoring.judge.names import check_name, free_name
from scoring.judge.quoting import quoted_in
from scoring.judge.templates import Example, PromptSettings, TypeText
from scoring.models import Grader, Judge
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.methods.prompts import slots_of
from summarization.models import Book
from summarization.text.cleaning import storable
from summarization.text.languages import english_name

MAX_TEMPLATE = 200_000
_FROZEN = ("model", "mode", "temperature", "effort", "template")


@dataclass(frozen=True)
class JudgeOptions:
    mode: str = ""
    template: str = ""
    name: str = ""
    study_examples: bool = False
    temperature: float | None = None
    threshold: float | None = None
    effort: str = ""


@dataclass
class Definition:
    judge: Judge
    example_books: set[int]
    threshold: float | None = None
    follower_name: str = ""  # for the judge that another threshold makes of this one
    quoted_books: list[Book] = field(default_factory=list)  # among `example_books`

    @property
    def warnings(self) -> list[str]:
        warning = _("The prompt quotes a summary of “{book}”, so that book is left out.")
        return [warning.format(book=book) for book in self.quoted_books]


def built_in_template(study: Study, mode: str, examples: Sequence[Example] = ()) -> str:
    types = [TypeText(t.name, t.definition, t.example) for t in study.error_types.all()]
    protocol = study.protocol
    own = None if protocol.is_coherence else protocol
    brief = PromptSettings(protocol.conditions, types, examples, study.guidelines, own, english_name(study.language))
    return KINDS[mode].build_template(brief)


def modes_for(study: Study) -> list[str]:
    """Those that have a built-in prompt. The paper's own modes ask about confusion."""
    return list(KINDS) if study.protocol.is_coherence else [RECOMMENDED_MODE]


def define_judge(study: Study, model: str, options: JudgeOptions) -> Definition:
    """The run that has these settings, or a new unsaved one."""
    own_template = storable(options.template).replace("\r\n", "\n")
    usual = DEFAULT_MODE if study.protocol.is_coherence else RECOMMENDED_MODE
    mode = _check_custom(own_template, options) if own_template else options.mode or usual
    _check_protocol(study, mode, own_template, options)
    examples = validated_examples(study) if options.study_examples else {}
    built_in = built_in_template(study, mode, list(examples.values()))
    wanted = Judge(
        model=model,
        mode=mode,
        temperature=options.temperature,
        effort=options.effort,
        template=own_template or built_in,
        is_custom=own_template not in ("", built_in),
        type_ids=dict(study.error_types.values_list("name", "pk")),
    )
    definition = Definition(wanted, set(examples), threshold_for(mode, options.threshold))
    _settle_identity(definition, study, clean_name(options.name, "judge run") if options.name else "")
    if own_template or KINDS[mode].HAS_PROBABILITIES:  # whose prompt holds the guidelines, which may quote too
        written = own_template or built_in_template(study, mode)
        quoted = quoted_in(written, study.summaries.values_list("book", "text").iterator())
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


def _settle_identity(definition: Definition, study: Study, name: str) -> None:
    """A new name repeats a run, unless the threshold is new too: then it names the judge that this makes."""
    wanted = definition.judge
    twins = _twins(study, wanted)
    alike = [twin for twin in twins if _threshold_of(twin) == definition.threshold]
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
    usual = wanted.model if wanted.mode == DEFAULT_MODE else f"{wanted.model}-{wanted.mode}"
    wanted.rater = Rater(study=study, source=Rater.Source.JUDGE, name=name or free_name(study, usual))


def _twins(study: Study, wanted: Judge) -> list[Judge]:
    judges = Judge.objects.filter(rater__study=study).select_related("rater__grader").order_by("pk")
    return [judge for judge in judges if all(getattr(judge, name) == getattr(wanted, name) for name in _FROZEN)]


def _threshold_of(judge: Judge) -> float | None:
    return judge.rater.grader.threshold if hasattr(judge.rater, "grader") else None


def _check_protocol(study: Study, mode: str, own_template: str, options: JudgeOptions) -> None:
    protocol = study.protocol
    name = in_readers_language(protocol.name)
    if not own_template and mode not in modes_for(study):
        message = _("The {mode} mode’s prompt is about coherence. For {protocol}, use the graded mode.")
        raise Refused(message.format(mode=_(mode), protocol=name))
    if options.study_examples and not protocol.is_coherence:
        raise Refused(_("Only a coherence judge takes examples from the study. Put yours into the guidelines."))
    if own_template and ("source" in slots_of(own_template)) != protocol.shows_source:
        if protocol.shows_source:
            message = _("A judge of {protocol} sees the source, so the prompt needs {{source}}.")
        else:
            message = _("A judge of {protocol} does not see the source. Take {{source}} out of the prompt.")
        raise Refused(message.format(protocol=name))


def _check_custom(template: str, options: JudgeOptions) -> str:
    if len(template) > MAX_TEMPLATE:
        message = _("The prompt is longer than {limit:,} characters, which is the limit.")
        raise Refused(message.format(limit=MAX_TEMPLATE))
    if options.study_examples:
        raise Refused(_("Your own prompt brings its own examples, so the study's cannot be added."))
    return mode_of(template, options.mode)
