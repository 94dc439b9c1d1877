"""Studies whose truth is known, with the spreads of the BooookScore release. They pass through the public tables."""

from functools import partial
from itertools import product

import numpy as np

from annotation.studies.setup import create_study, draft_study
from scoring.stats.mixed_model import Observation
from tests.builders import import_files, rows_of

READER_SD, BOOK_SD, SUMMARY_SD, RESIDUAL_SD = 10.0, 3.7, 5.0, 9.2
LEVEL = 65  # far enough from 100 for the ceiling to move no true mean
TWO_STRICT_OF_FOUR = (-15, -3, 8, 10)
SENTENCE = "It goes on. "
SENTENCES = 100  # so a marked sentence costs a point


def strict_readers(dice, books=40, effects=TWO_STRICT_OF_FOUR):
    """The two strict readers get 80% of system a, and the other two 80% of b."""
    reads = []
    for book, system in product(range(books), "ab"):
        is_strict = (book < 0.8 * books) == (system == "a")
        reads.append((book, system, dice.integers(2) + (0 if is_strict else 2)))
    return reads, effects


def strictest_readers(dice):
    return strict_readers(dice, effects=np.sort(dice.normal(0, READER_SD, 4)))


def apart(dice, readers=4, books=40, systems="ab"):
    reads = []
    for book in range(books):
        reads += zip([book] * len(systems), systems, dice.choice(readers, len(systems), replace=False), strict=True)
    return reads, dice.normal(0, READER_SD, readers)


def crowd(dice):
    return apart(dice, readers=20)


def together(dice, books=40):
    return [(book, system, book % 4) for book, system in product(range(books), "ab")], dice.normal(0, READER_SD, 4)


def read_twice(dice):
    reads = [(book, system, one) for book, system in product(range(40), "ab") for one in dice.permutation(6)[:2]]
    return reads, dice.normal(0, READER_SD, 6)


def observations(dice, design, lead=0):
    """System a is `lead` points above the others."""
    reads, readers = design(dice)
    books = {book: dice.normal(0, BOOK_SD) for book in sorted({read[0] for read in reads})}
    summaries = {summary: dice.normal(0, SUMMARY_SD) for summary in sorted({read[:2] for read in reads})}
    found = []
    for book, system, reader in reads:
        noise = dice.normal(0, np.sqrt(RESIDUAL_SD**2 - SUMMARY_SD**2))
        score = LEVEL + lead * (system == "a") + books[book] + summaries[book, system] + readers[reader] + noise
        found.append(Observation(system, f"book{book}", f"reader{reader}", round(np.clip(score, 0, 100))))
    return found


def two_noisy_of_eight(dice):
    """Systems a and b vary twice as much as the others, as poor systems do."""
    scores = observations(dice, partial(apart, readers=8, books=20, systems="abcdefgh"))
    noise = np.sqrt(3) * RESIDUAL_SD
    scores = [
        one._replace(score=one.score - 10 + dice.normal(0, noise)) if one.system in "ab" else one for one in scores
    ]
    return [one._replace(score=round(np.clip(one.score, 0, 100))) for one in scores]


def judged_and_read(dice, lead=0, books=100):
    """A judge's and four people's scores of the same summaries, which share each summary's own quality."""
    readers = dice.normal(0, READER_SD, 4)
    by_judge, by_people = [], []
    for book in range(books):
        difficulty = dice.normal(0, BOOK_SD)
        for system in "ab":
            quality = LEVEL + lead * (system == "a") + difficulty + dice.normal(0, SUMMARY_SD)
            by_judge.append(Observation(system, f"book{book}", "judge", round(quality + dice.normal(0, 4))))
            score = quality + readers[book % 4] + dice.normal(0, np.sqrt(RESIDUAL_SD**2 - SUMMARY_SD**2))
            by_people.append(Observation(system, f"book{book}", f"reader{book % 4}", round(np.clip(score, 0, 100))))
    return by_judge, by_people


def lowest_books(by_judge, count=25):
    """Those on which the judge scored system b lowest."""
    return {
        one.book for one in sorted((one for one in by_judge if one.system == "b"), key=lambda one: one.score)[:count]
    }


def import_scores(scores, study=None, **columns):
    """A reader whose name starts with "judge" is one. A column's value may be a function of the observation."""
    study = study or create_study(draft_study("Study"))
    summaries, readings, annotations = {}, [], []
    for one in scores:
        about = {"book": one.book, "system": one.system}
        extra = {name: value(one) if callable(value) else value for name, value in columns.items()}
        summaries[one.book, one.system] = about | {"summary": SENTENCE * SENTENCES} | extra
        about |= {"rater": one.reader, "source": "judge" if one.reader.startswith("judge") else "human"}
        readings.append(about | {"failed_sentences": []})
        if quote := (SENTENCE * (SENTENCES - one.score)).strip():
            annotations.append(about | {"start": 0, "end": len(quote), "quote": quote, "question": "Why?"})
    import_files(study, {"tables.json": [*summaries.values(), *readings, *annotations]})
    return study


def peoples_difference(study):
    return rows_of(study, "differences", rater="humans")[0]
