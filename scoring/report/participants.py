"""Who the people were, and on what terms they worked. The checklist repeats these sentences, with what is missing."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db.models import Sum

from annotation.models import Rater
from scoring.report.entry_answers import OTHER, SMALLEST_GROUP
from scoring.report.facts import Fact, Kind
from scoring.report.history import TASK_COLUMNS, people_whose_work_counts, to_the_second
from scoring.report.phrases import blank, listed, verb
from scoring.report.scope import Scope
from summarization.text.plurals import quantity


def participants(scope: Scope) -> Iterator[str]:
    if scope.people:
        yield from recruitment(scope)
        yield from consent(scope)
        yield from _tasks_asked(scope)
        yield from _practice(scope)
        yield from _time(scope)
        yield from pay(scope)
        yield from entry_answers(scope)


def workers_in(scope: Scope) -> list[Fact]:
    return [fact for fact in scope.facts(Kind.WORKER) if fact.rater in scope.people]


def recruitment(scope: Scope) -> Iterator[str]:
    """Always for the whole study, with the workers whose work is excluded."""
    reported = len(workers_in(scope))
    if not reported:
        return
    recruited = len(scope.facts(Kind.WORKER))
    whole = " for the study as a whole" if scope.is_narrowed else ""
    yield f"We recruited {quantity(recruited, 'worker')}{whole} through {_platform(scope)}."
    if reported < recruited:
        yield f"This report includes the work of {reported:,} of them."
    if count := scope.total(Kind.WORKERS_WITHOUT_WORK):
        yield f"In addition, {quantity(count, 'worker')} joined but submitted no work."
    if count := len(scope.people) - reported:
        yield f"The report also includes the work of {quantity(count, 'other annotator')}."


def are_all_from_prolific(scope: Scope) -> bool:
    return len(scope.facts(Kind.FROM_PROLIFIC)) == len(scope.facts(Kind.WORKER))


def _platform(scope: Scope) -> str:
    if are_all_from_prolific(scope):
        return "Prolific"
    if from_prolific := len(scope.facts(Kind.FROM_PROLIFIC)):
        others = len(scope.facts(Kind.WORKER)) - from_prolific
        return f"Prolific ({from_prolific:,}) and an open link ({others:,})"
    return "an open link"


def _tasks_asked(scope: Scope) -> Iterator[str]:
    counts = {round(fact.amount) for fact in scope.facts(Kind.TASKS_ASKED) if fact.rater in scope.people}
    if counts:
        *fewer, most = sorted(counts)
        amounts = [*map(str, fewer), quantity(most, "task")]
        yield f"Each worker was asked to do {listed(amounts, 'or')}."


def consent(scope: Scope) -> Iterator[str]:
    if workers_in(scope):
        yield "Each worker agreed to a consent text, which is in the appendix."


def pay(scope: Scope) -> Iterator[str]:
    tasks = scope.tasks.in_results().values_list(*TASK_COLUMNS)
    counted = {(book, system, rater, to_the_second(submitted_at)) for book, system, rater, submitted_at in tasks}
    paid = scope.facts(Kind.PAY_RATE)
    rated = [fact for fact in paid if (fact.book, fact.system, fact.rater, fact.subject) in counted]
    rates = sorted({fact.text for fact in rated})
    if rates:
        yield f"The {verb(len(rates), 'rate of pay was', 'rates of pay were')} {listed(rates)}."
    rewarded = [fact for fact in workers_in(scope) if fact.text]
    if rewards := sorted({fact.text for fact in rewarded}):
        who = "Workers" if len(rewarded) == len(workers_in(scope)) else "Some workers"
        counts_towards = ", which counted towards their pay" if rates else ""
        yield f"{who} were offered a reward of {listed(rewards, 'or')} for finishing{counts_towards}."
    on_known_terms = {fact.rater for fact in [*rated, *rewarded]}
    if on_known_terms and scope.people - on_known_terms:
        yield f"The other annotators were paid {blank('what the others were paid')}."


def entry_answers(scope: Scope) -> Iterator[str]:
    """Always for the whole study: two reports that differ by one worker would give that worker's answers away."""
    asked = scope.total(Kind.WORKERS_ASKED)
    if not (asked and workers_in(scope)):
        return
    if not _are_answers_current(scope):
        yield f"We asked workers optional questions when they joined: {blank('their answers')}."
        return
    by_question: dict[str, Counter[str]] = defaultdict(Counter)
    for fact in scope.facts(Kind.ENTRY_ANSWER):
        by_question[fact.subject][fact.text] += round(fact.amount)
    whole = " in the study as a whole" if scope.is_narrowed else ""
    yield (
        "Workers were asked optional questions when they joined. We summarize the answers of the "
        f"{quantity(asked, 'worker')} whose work is included{whole}. To protect their privacy, we do not report "
        f"groups of fewer than {SMALLEST_GROUP}."
    )
    for question, answers in by_question.items():
        yield f"For the question “{question}”, {_groups_in_words(answers)}."


def _are_answers_current(scope: Scope) -> bool:
    """A copy of a study has only the groups, so it cannot follow a later exclusion or add a later crowd."""
    if len(scope.facts(Kind.WORKERS_ASKED)) > 1:
        return False
    workers = {fact.rater for fact in scope.facts(Kind.WORKER)}
    grouped = {fact.rater for fact in scope.facts(Kind.COUNTED_WORKER)}
    return grouped == workers & people_whose_work_counts(scope.study)


def _groups_in_words(answers: Counter[str]) -> str:
    groups = [f"{count:,} answered “{answer}”" for answer, count in answers.most_common() if answer != OTHER]
    if not groups:
        return "no answer was common enough to report"
    if answers[OTHER]:
        groups.append(f"{answers[OTHER]:,} gave other answers")
    return listed(groups)


def _practice(scope: Scope) -> Iterator[str]:
    practised = {fact.rater for fact in scope.facts(Kind.PRACTICE_TASKS)} & scope.people
    if practised == scope.people:
        yield "All annotators completed practice tasks, which we did not analyse."
    elif practised:
        yield f"Of the annotators, {len(practised):,} completed practice tasks, which we did not analyse."
    failed = scope.study.raters.filter(qualification=Rater.Qualification.FAILED)
    if count := failed.exclude(tasks__in=scope.study.tasks.in_results()).count():
        whole = "In the study as a whole," if scope.is_narrowed else "In addition,"
        yield f"{whole} {quantity(count, 'candidate')} did not pass the practice and contributed no work."


def _time(scope: Scope) -> Iterator[str]:
    tasks = scope.tasks.in_results()
    believed = {fact.rater: fact.amount for fact in scope.facts(Kind.TIME_BELIEVED)}
    by_person = tasks.values_list("rater__name").annotate(Sum("active_seconds"))
    seconds = round(math.fsum(reported * believed.get(name, 1) for name, reported in by_person))
    untimed = tasks.filter(active_seconds=0).count()
    checked = {fact.rater for fact in scope.facts(Kind.COUNTED_WORKER)}
    unchecked = {fact.rater for fact in workers_in(scope)} - checked  # who were restored in a copy of the study
    if unchecked or not seconds:
        yield f"The annotators’ work took {blank('how many')} hours."
        return
    yield f"In total, the annotators spent {_duration(seconds)} of active time on the work reported here."
    if untimed:
        yield f"No time was recorded for {quantity(untimed, 'task')}."


def _duration(seconds: int) -> str:
    if seconds < 60:
        return quantity(seconds, "second")
    if seconds < 3600:
        return quantity(round(seconds / 60), "minute")
    return f"{seconds / 3600:,.1f} hours"
