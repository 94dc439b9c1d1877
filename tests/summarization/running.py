from summarization.methods.recipe import SystemOptions
from summarization.runs.engine import execute
from summarization.runs.leases import wake
from summarization.summarizing import prepare_summaries
from summarization.systems import define_system


def prepare(endpoint, books, name="system", method="hierarchical", budget=None, batch_api=False, **options):
    system = define_system(name, method, endpoint, SystemOptions(**{"chunk_size": 200} | options))
    return prepare_summaries(system, books, endpoint, budget, batch_api=batch_api)


def summarize(*arguments, watch=None, **options):
    run = prepare(*arguments, **options)
    execute(run.pk, take_over=True, watch=watch)
    return after_its_batches(run)


def after_its_batches(run):
    run.refresh_from_db()
    while run.status == "waiting":
        wake(run.pk)
        execute(run.pk)
        run.refresh_from_db()
    return run
