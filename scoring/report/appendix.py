"""What follows the results: the checklist, the references, and the texts that people and judges were given."""

from collections.abc import Iterator
from importlib.metadata import version

from django.conf import settings
from django.utils import translation

from annotation.models import Study, Task
from annotation.protocols import in_readers_language
from scoring.report import participants
from scoring.report.facts import Kind
from scoring.report.judges import judges_in
from scoring.report.phrases import blank, listed, verb
from scoring.report.scope import Scope
from scoring.report.writing import BibTeX, Block, Heading, Paragraph, Verbatim
from summarization.text.languages import english_name
from summarization.text.plurals import quantity

_REFERENCES = """\
@inproceedings{chang2024booookscore,
  title = {{BooookScore}: A systematic exploration of book-length summarization in the era of {LLMs}},
  author = {Chang, Yapei and Lo, Kyle and Goyal, Tanya and Iyyer, Mohit},
  booktitle = {The Twelfth International Conference on Learning Representations},
  year = {2024},
  url = {https://arxiv.org/abs/2310.00785}
}

@misc{plothole,
  key = {Plothole},
  title = {Plothole},
  note = {Software, version VERSION}
}"""


def checklist(scope: Scope) -> Iterator[Block]:
    if not scope.people or scope.is_sample:
        return
    workers = len(participants.workers_in(scope))
    has_others = workers < len(scope.people)
    recruitment = [*participants.recruitment(scope)]
    consent = [*participants.consent(scope)]
    pay = [*participants.pay(scope)]
    if workers and not participants.are_all_from_prolific(scope):
        recruitment.append(blank("where the link was posted"))
    if has_others:
        whom = "the others" if workers else "annotators"
        recruitment.append(blank(f"how {whom} were recruited"))
        consent.append(blank(f"whether and how {whom} consented to the use of their data"))
    adequacy = "why that is adequate where they live"
    pay.append(blank(adequacy if pay else f"what they were paid, and {adequacy}"))
    risks = blank("any warning of risks that annotators were given")
    review = blank("whether an ethics board approved the protocol or found it exempt")
    demographics = blank("the annotators’ demographics, location and language")
    has_answers = any(participants.entry_answers(scope))

    yield Heading("Responsible NLP checklist: human annotators")
    yield Paragraph("D1, instructions", " ".join([*_where_instructions_are(scope), risks]))
    yield Paragraph("D2, recruitment and payment", " ".join([*recruitment, *pay]))
    yield Paragraph("D3, consent", " ".join(consent))
    yield Paragraph("D4, ethics review", review)
    yield Paragraph("D5, who the annotators are", f"See Participants. {demographics}" if has_answers else demographics)


def _where_instructions_are(scope: Scope) -> Iterator[str]:
    kinds = set(scope.tasks.in_results().values_list("kind", flat=True))
    if kinds & {Task.Kind.ANNOTATE, Task.Kind.VALIDATE}:
        yield "The study’s annotation guidelines are in the appendix."
    if Task.Kind.COMPARE in kinds:
        yield f"The criteria for comparisons are {listed(f'“{name}”' for name in scope.protocol.criteria.values())}."
    if Task.Kind.COVERAGE in kinds:
        yield "For coverage, annotators were asked which sentence, if any, mentions each key event."


def references() -> Iterator[Block]:
    yield Heading("References")
    yield BibTeX(_REFERENCES.replace("VERSION", version("plothole")))


def appendix(scope: Scope) -> Iterator[Block]:
    yield from _guidelines(scope)
    yield from _consent_texts(scope)
    for judge in judges_in(scope):
        if hasattr(judge, "judge"):
            yield Heading(f"Appendix: the prompt of {judge}")
            yield Verbatim(judge.judge.template)


def _consent_texts(scope: Scope) -> Iterator[Block]:
    """Not by version: two versions can have one text, and a crowd in a copy of the study counts from 1 again."""
    agreed_to = {worker.subject for worker in participants.workers_in(scope)}
    texts = {consent.subject: consent.text for consent in scope.facts(Kind.CONSENT) if consent.subject in agreed_to}
    for number, text in enumerate(texts.values(), start=1):
        which = f" {number} of {len(texts)}" if len(texts) > 1 else ""
        yield Heading(f"Appendix: consent text{which}")
        yield Verbatim(text)


def _guidelines(scope: Scope) -> Iterator[Block]:
    study = scope.study
    yield Heading("Appendix: guidelines and error types")
    if scope.imported_people:
        yield (
            "These are the study’s own guidelines. The imported annotations were made under "
            f"{blank('which instructions')}."
        )
    if count := scope.tasks.in_results().filter(version__lt=study.version).count():
        yield (
            f"This is version {study.version}. Of the work reported here, {quantity(count, 'task')} "
            f"{verb(count, 'was', 'were')} done under an earlier version. The exported table “guidelines” contains "
            "every version."
        )
    english = _instructions(study, "en")
    yield from _on_other_interfaces(scope, english)
    yield from english
    if study.language and (translated := _instructions(study, study.language)) != english:
        yield Heading(f"Appendix: guidelines and error types in {english_name(study.language)}")
        if scope.people - scope.imported_people:
            yield f"Each annotator read the version in the language of their interface: {blank('which they used')}."
        yield from translated


def _on_other_interfaces(scope: Scope, english: list[Block]) -> Iterator[str]:
    """Built-in texts follow the language of each person's interface, which is not recorded."""
    if not scope.people - scope.imported_people:
        return
    printed = [english, _instructions(scope.study, scope.study.language or "en")]
    for code, _name in settings.LANGUAGES:
        if _instructions(scope.study, code) not in printed:
            yield (
                f"Any annotator who used the interface in {english_name(code)} read Plothole’s built-in texts in "
                "translation. The English version follows."
            )


def _instructions(study: Study, language: str) -> list[Block]:
    with translation.override(language):
        blocks: list[Block] = [Verbatim(in_readers_language(study.guidelines))]
        conditions = " ".join(map(in_readers_language, study.protocol.conditions))
        blocks.append(f"{in_readers_language(study.protocol.words.conditions)}: {conditions}")
        for error_type in study.error_types.all():
            definition = in_readers_language(error_type.definition) or blank("its definition")
            example = f" (Example: {in_readers_language(error_type.example)})" if error_type.example else ""
            blocks.append(f"{in_readers_language(error_type.name).capitalize()}: {definition}{example}")
        for name, definition in study.protocol.severities.items():
            blocks.append(f"{in_readers_language(name).capitalize()}: {in_readers_language(definition)}")
    return blocks
