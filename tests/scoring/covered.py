"""Studies whose summaries tell known parts of their books."""

from scoring.coverage.starting import CoverageOrder, plan_measuring
from summarization.runs.engine import execute
from tests.builders import endpoint_of, import_files, make_book, make_study, signed_in
from tests.summarization.running import after_its_batches

PARAGRAPHS = 16
SYSTEMS = {
    "whole": range(16),
    "opening": range(4),
    "no-middle": [*range(4), *range(12, 16)],
}


def telling(paragraphs):
    """All are equally long, so that length tells nothing."""
    return " ".join(f"MARK{n} opens well." if n in paragraphs else "Some time passes." for n in range(PARAGRAPHS))


def told_study(books=("one",), systems=SYSTEMS, has_texts=True, paragraphs=PARAGRAPHS, **settings):
    study = make_study(books=(), **settings)
    for book in books if has_texts else ():
        make_book(book, paragraphs)
    rows = [
        {"book": book, "system": name, "summary": telling(told)} for book in books for name, told in systems.items()
    ]
    import_files(study, {"rows.json": rows})
    return study


def measure(study, model, systems=None, kind="openai", endpoint=None, **options):
    chosen = study.systems.filter(name__in=systems) if systems else study.systems.all()
    order = CoverageOrder(list(chosen), endpoint or endpoint_of(model, kind), **options)
    run = plan_measuring(study, order, None, dry_run=False).prepare()
    execute(run.pk, take_over=True)
    return after_its_batches(run)


def edit_events(study, researcher, book="one", list_id=None, **fields):
    """Through the page. `fields` take the place of what it shows, as `form-0-text`."""
    event_list = study.event_lists.get(book__key=book, is_current=True)
    client, address = signed_in(researcher), f"/studies/{study.slug}/coverage/{event_list.book_id}/"
    formset = client.get(address).context["formset"]
    shown = {field.html_name: field.value() or "" for form in [formset.management_form, *formset] for field in form}
    return client.post(address, shown | {"list": list_id or event_list.pk} | fields, follow=True)
