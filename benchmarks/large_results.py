"""Every results page and the zip, with 30 systems, 200 people and 72,000 annotations."""

import random
from functools import partial

from annotation.models import Annotation, Rater, Study, Task
from annotation.studies.annotations import store_annotations
from benchmarks.common import real_summaries, report, seconds
from benchmarks.results import LISTS
from scoring.results.pages import PAGES
from tests.builders import import_files, make_study, make_user, signed_in


def make_large_study() -> Study:
    dice, study = random.Random(0), make_study(books=())
    import_files(study, {f"system{number}.json": real_summaries(100) for number in range(30)})
    people = Rater.objects.bulk_create(Rater(study=study, name=f"person{number}") for number in range(200))
    judge = Rater.objects.create(study=study, name="judge", source=Rater.Source.JUDGE)
    types = list(study.error_types.values_list("pk", flat=True))
    tasks = Task.objects.bulk_create(
        Task(study=study, rater=rater, summary=summary, status=Task.Status.SUBMITTED)
        for summary in study.summaries
        for rater in (*dice.sample(people, 2), judge)
    )
    annotations = []
    for task in tasks:
        for start, end in dice.choices(task.summary.sentences, k=8):
            quote = task.summary.text[start:end]
            annotation = Annotation(study=study, task=task, start=start, end=end, quote=quote, question="Who is she?")
            annotations.append((annotation, [dice.choice(types)]))
    store_annotations(annotations)
    return study


def main() -> None:
    make_large_study()
    client = signed_in(make_user("researcher", "researcher"))

    def get(path: str) -> None:
        assert client.get(f"/studies/study/{path}/").status_code == 200

    for path in (*(f"results/{page}" for page in PAGES), *LISTS):
        first = seconds(partial(get, path))
        report(f"{path}, second visit", seconds(partial(get, path), 3), "s", "its first", first)
    first_bytes = seconds(lambda: next(iter(client.get("/studies/study/export/?table=all"))))
    report("The zip’s first bytes", first_bytes, "s", "the aim", 1)
