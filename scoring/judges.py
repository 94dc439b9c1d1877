"""Defining a judge run. The same model, mode and prompt give the same run; anything else stands beside it."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

from annotation.models import EVERYONE, Annotation, Rater, Study, Validation
from annotation.progress import counted_validations
from annotation.protocol import CONDITIONS
from annotation.studies import locked
from scoring.judge.templates import Example, TypeText, build_template, mode_of
from scoring.models import Judge
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.models import Summary
from summarization.text.cleaning import storable
from summarization.text.sentences import sentences_touched

EXAMPLE_SUMMARIES = 2
EXAMPLE_SENTENCES = 6  # confusing ones for each summary, and as many clean ones
MAX_TEMPLATE = 200_000
_FROZEN = ("model", "mode", "temperature", "template")


@dataclass(frozen=True)
class JudgeOptions:
    mode: str = ""
    template: str = ""
    name: str = ""
    study_examples: bool = False
    temperature: float | None = None


@dataclass
class Definition:
    judge: Judge
    example_books: set[int]


def define_judge(study: Study, model: str, options: JudgeOptions) -> Definition:
    """The run that has these settings, or a new unsaved one."""
    types = list(study.error_types.all())
    examples = _validated_examples(study) if options.study_examples else {}
    if template := storable(options.template).replace("\r\n", "\n"):
        mode = _check_custom(template, options)
    else:
        mode = options.mode or Judge.Mode.SENTENCE
        texts = [TypeText(t.name, t.definition, t.example) for t in types]
        template = build_template(mode, CONDITIONS, texts, list(examples.values()))
    wanted = Judge(
        model=model,
        mode=mode,
        temperature=options.temperature,
        template=template,
        is_custom=bool(options.template),
        type_ids={error_type.name: error_type.pk for error_type in types},
    )
    name = clean_name(options.name, "judge run") if options.name else ""
    if twin := _find_twin(study, wanted, name):
        return Definition(twin, set(twin.example_books.values_list("pk", flat=True)))
    taken = {EVERYONE, *study.raters.values_list("name", flat=True)}
    if name in taken:
        raise Refused(f"“{name}” is taken in this study, with another model or prompt. Choose another name.")
    base = (model if mode == Judge.Mode.SENTENCE else f"{model}-batched")[:190]
    name = name or next(free for n in count(1) if (free := base if n == 1 else f"{base}-{n}") not in taken)
    wanted.rater = Rater(study=study, source=Rater.Source.JUDGE, name=name)
    return Definition(wanted, set(examples))


def save_judge(definition: Definition) -> None:
    judge, study = definition.judge, definition.judge.rater.study
    if judge.rater.pk:
        return
    with locked(study):
        if twin := _find_twin(study, judge, judge.rater.name):  # from a command that started at the same moment
            definition.judge = twin
        elif study.raters.filter(name=judge.rater.name).exists():
            raise Refused(f"Another run has just taken the name “{judge.rater.name}”. Start this one again.")
        else:
            judge.rater.save()
            judge.save()
            judge.example_books.set(definition.example_books)


def _find_twin(study: Study, wanted: Judge, name: str) -> Judge | None:
    for judge in Judge.objects.filter(rater__study=study).select_related("rater"):
        if name in ("", judge.rater.name) and all(getattr(judge, f) == getattr(wanted, f) for f in _FROZEN):
            return judge
    return None


def _check_custom(template: str, options: JudgeOptions) -> str:
    if len(template) > MAX_TEMPLATE:
        raise Refused(f"The prompt is longer than {MAX_TEMPLATE:,} characters, which is the limit.")
    if options.study_examples:
        raise Refused("Your own prompt brings its own examples, so the study's cannot be added.")
    mode = mode_of(template)
    if options.mode not in ("", mode):
        raise Refused(f"The prompt's slots are those of the {mode} mode, not of the {options.mode} mode.")
    return mode


def _validated_examples(study: Study) -> dict[int, Example]:
    """By book: the summaries with the most annotations by people that every validator agreed with."""
    verdicts = counted_validations(study)
    agreed = study.annotations.filter(
        pk__in=verdicts.values("annotation"),
        task__rater__source=Rater.Source.HUMAN,
        standing=Annotation.Standing.CURRENT,
        anchoring=Annotation.Anchoring.EXACT,
    ).exclude(pk__in=verdicts.exclude(verdict=Validation.Verdict.AGREE).values("annotation"))
    by_summary: dict[int, list[Annotation]] = defaultdict(list)
    for annotation in agreed.select_related("task").prefetch_related("types").order_by("start", "pk"):
        by_summary[annotation.task.summary_id].append(annotation)
    if not by_summary:
        raise Refused("The study has no annotation by a person that its validators agreed with, to use as an example.")
    examples: dict[int, Example] = {}
    for pk in sorted(by_summary, key=lambda pk: (-len(by_summary[pk]), pk)):
        summary = Summary.objects.get(pk=pk)
        if summary.book_id not in examples:
            examples[summary.book_id] = _example(study, summary, by_summary[pk])
        if len(examples) == EXAMPLE_SUMMARIES:
            break
    return examples


def _example(study: Study, summary: Summary, agreed: list[Annotation]) -> Example:
    confusing: dict[int, tuple[str, list[str]]] = {}
    for annotation in agreed:
        # Of a pair, the later place is where a reader stumbles.
        for index in sentences_touched(summary.sentences, *max(annotation.spans))[:1]:
            confusing.setdefault(index, (annotation.question, [t.name for t in annotation.types.all()]))
    everyone = study.annotations.filter(task__summary=summary, task__rater__source=Rater.Source.HUMAN)
    marked = {index for a in everyone for span in a.spans for index in sentences_touched(summary.sentences, *span)}
    clean = [index for index in range(len(summary.sentences)) if index not in marked]
    shown = sorted([*list(confusing)[:EXAMPLE_SENTENCES], *clean[:EXAMPLE_SENTENCES]])
    return Example(
        summary.text, [(summary.text[slice(*summary.sentences[i])], *confusing.get(i, ("", []))) for i in shown]
    )
