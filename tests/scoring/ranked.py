"""A study with a clear winner, which is not the first by name."""

from tests.builders import import_files, make_study

WINNER, LOSER = "zeta-system", "alpha-system"


def make_ranked_study(slug="study", books=12, judges=("the-judge",), **settings):
    """A person and each judge mark the same, with one or two of four sentences in the loser's summaries."""
    keys = [f"book{number:02}" for number in range(books)]
    study = make_study(slug, keys, systems=(LOSER, WINNER), **settings)
    raters = [{"rater": "reader", "source": "human"}, *({"rater": name, "source": "judge"} for name in judges)]
    readings, marks = [], []
    for rater in raters:
        for number, key in enumerate(keys):
            readings += [rater | {"book": key, "system": name, "failed_sentences": []} for name in (LOSER, WINNER)]
            about = rater | {"book": key, "system": LOSER}
            marks.append(about | {"quote": "Zed", "question": "Who is Zed?", "types": ["entity omission"]})
            if number % 2:
                marks.append(about | {"quote": "is out", "question": "Why?", "types": ["causal omission"]})
    import_files(study, {"readings.json": readings, "annotations.json": marks})
    return study
