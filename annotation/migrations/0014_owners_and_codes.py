"""What was imported comes to belong to a study, and workers keep their code and reward."""

from typing import Any

from django.db import migrations
from django.db.models import Q

NO_STUDY = "no study"  # which is no slug
# An import that brought sources said so in the log, in English or in Korean.
BROUGHT_SOURCES = Q(events__action="imported", events__detail__regex=r"[0-9] source|원문 [0-9]")


def give_imports_to_studies(apps: Any, schema_editor: Any) -> None:
    studies = apps.get_model("annotation", "Study").objects
    systems = apps.get_model("summarization", "System").objects
    books = apps.get_model("summarization", "Book").objects
    imported = [system for system in systems.order_by("pk") if not system.settings]
    for system in imported:
        first_holder = studies.filter(systems=system).order_by("pk").first()
        system.study_slug = first_holder.slug if first_holder else NO_STUDY
        system.save(update_fields=["study_slug"])

    made_here = systems.filter(study_slug="")
    unclaimed = books.filter(study_slug="", is_sample=False).exclude(summaries__system__in=made_here)
    for system in imported:
        came_with_it = Q(content=None)
        if studies.filter(BROUGHT_SOURCES, systems=system).exists():
            came_with_it |= Q(title="")  # a file may have given it the text instead, but then often a title too
        unclaimed.filter(came_with_it, summaries__system=system).update(study_slug=system.study_slug)


def keep_workers_terms(apps: Any, schema_editor: Any) -> None:
    for crowd in apps.get_model("annotation", "Crowd").objects.all():
        crowd.workers.filter(outcome="finished").update(code=crowd.finished_code)
        crowd.workers.filter(outcome__in=["screened_out", "left"]).update(code=crowd.screened_out_code)
        crowd.workers.exclude(outcome="finished").update(reward=crowd.reward)


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0013_studies_keep_apart"),
        ("summarization", "0014_studies_keep_apart"),
    ]

    operations = [
        migrations.RunPython(give_imports_to_studies, migrations.RunPython.noop),
        migrations.RunPython(keep_workers_terms, migrations.RunPython.noop),
    ]
