"""The workers' answers to the entry questions, in groups too large to point to anyone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

SMALLEST_GROUP = 5
OTHER = ""  # stands for all rarer answers together


def group_answers(workers: Iterable[Mapping[str, str]]) -> dict[str, dict[str, int]]:
    """By question, how many gave each answer."""
    by_question = defaultdict(list)
    for answers in workers:
        for question, answer in answers.items():
            if answer.strip():
                by_question[question].append(_tidied(answer))
    return {question: _groups(answers) for question, answers in sorted(by_question.items())}


def _tidied(answer: str) -> str:
    """Ages and the like go into tens, or hardly two would be equal."""
    answer = " ".join(answer.split()).rstrip(".!")
    if answer.isdecimal() and len(answer) in (2, 3):
        tens = int(answer) // 10 * 10
        return f"{tens} to {tens + 9}"
    return answer


def _groups(answers: list[str]) -> dict[str, int]:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for answer in sorted(answers):
        spellings[answer.casefold()][answer] += 1
    groups = Counter[str]()
    for counts in spellings.values():
        [(usual, _count)] = counts.most_common(1)
        groups[usual if counts.total() >= SMALLEST_GROUP else OTHER] += counts.total()
    if groups[OTHER] < SMALLEST_GROUP:
        groups[OTHER] = 0  # so it cannot be told from those who did not answer
    return dict(groups)
