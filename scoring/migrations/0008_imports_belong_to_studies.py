"""What was imported comes to belong to a study. Studies that shared an imported system each get a copy of it.

It stands here because it touches the tables of every app.
"""

import hashlib
from typing import Any

from django.db import migrations
from django.db.models import Q

NO_STUDY = "no study"  # which is no slug
# An import that brought sources said so in the log, in English or in Korean.
BROUGHT_SOURCES = Q(events__action="imported", events__detail__regex=r"[0-9] source|원문 [0-9]")

# The fields that point to a summary or a system, each with its table and the way from there to the study.
TO_A_SUMMARY = [
    ("annotation.Task", "summary", "study"),
    ("annotation.Task", "other_summary", "study"),
    ("annotation.PoolEntry", "summary", "study"),
    ("annotation.PoolEntry", "other_summary", "study"),
    ("annotation.CoverageCheck", "summary", "event_list__study"),
    ("scoring.Revision", "original", "study"),
]
TO_A_SYSTEM = [
    ("annotation.Study_systems", "system", "study"),
    ("annotation.AppliedDesign", "system_a", "study"),
    ("annotation.AppliedDesign", "system_b", "study"),
    ("annotation.SampleDraw_systems", "system", "sampledraw__study"),
]


def give_imports_to_studies(apps: Any, schema_editor: Any) -> None:
    studies = apps.get_model("annotation.Study").objects
    systems = apps.get_model("summarization.System").objects
    for system in systems.filter(settings={}).order_by("pk"):
        first_holder = studies.filter(systems=system).order_by("is_sample", "pk").first()
        system.study_slug = first_holder.slug if first_holder else NO_STUDY
        system.save(update_fields=["study_slug"])
    _give_books_to_studies(apps)
    for study in studies.order_by("pk"):
        if shared := list(study.systems.exclude(study_slug__in=["", study.slug]).order_by("pk")):
            _copy_systems(apps, study, shared)


def _give_books_to_studies(apps: Any) -> None:
    """A book stays in the library if it is summarized here, or if its text surely came from a file."""
    studies = apps.get_model("annotation.Study").objects
    systems = apps.get_model("summarization.System").objects
    books = apps.get_model("summarization.Book").objects
    unclaimed = books.filter(study_slug="", is_sample=False).exclude(
        summaries__system__in=systems.filter(study_slug="")
    )
    for run in apps.get_model("summarization.Run").objects.filter(job="summarize").exclude(status="done"):
        unclaimed = unclaimed.exclude(pk__in=run.arguments.get("books", []))
    for system in systems.exclude(study_slug="").order_by("pk"):
        came_with_it = Q(content=None)
        if studies.filter(BROUGHT_SOURCES, systems=system).exists():
            came_with_it |= Q(content__left_out=[])
        unclaimed.filter(came_with_it, summaries__system=system).update(study_slug=system.study_slug)


def _copy_systems(apps: Any, study: Any, originals: list[Any]) -> None:
    systems, summaries = {}, {}  # the copies' ids, by the originals'
    for system in originals:
        original = system.pk
        system.pk, system.study_slug = None, study.slug
        system.save()
        systems[original] = system.pk
    for summary in apps.get_model("summarization.Summary").objects.filter(system__in=systems).order_by("pk"):
        original = summary.pk
        summary.pk, summary.system_id = None, systems[summary.system_id]
        summary.save()
        summaries[original] = summary.pk
    for table in map(apps.get_model, ["summarization.SummaryLabel", "summarization.Step"]):
        parts = list(table.objects.filter(summary__system__in=systems).order_by("pk"))
        for part in parts:
            part.pk, part.summary_id = None, summaries[part.summary_id]
        table.objects.bulk_create(parts, batch_size=500)

    for pointers, copies in ((TO_A_SUMMARY, summaries), (TO_A_SYSTEM, systems)):
        for name, field, way_to_study in pointers:
            rows = apps.get_model(name).objects.filter(**{way_to_study: study})
            for original in set(rows.values_list(field, flat=True)) & copies.keys():
                rows.filter(**{field: original}).update(**{field: copies[original]})
    _point_runs_to_copies(apps, study, systems)


def _point_runs_to_copies(apps: Any, study: Any, copies: dict[int, int]) -> None:
    runs = apps.get_model("summarization.Run").objects
    judges = [str(pk) for pk in study.raters.values_list("pk", flat=True)]
    for run in runs.filter(Q(scope__in=judges) | Q(arguments__deleted_from=study.pk), job="judge", system__in=copies):
        run.system_id = copies[run.system_id]
        run.save(update_fields=["system"])
    for run in runs.filter(job="coverage", arguments__study=study.pk):
        run.arguments["systems"] = [copies.get(pk, pk) for pk in run.arguments["systems"]]
        run.save(update_fields=["arguments"])


def digest_texts_alone(apps: Any, schema_editor: Any) -> None:
    """While digests had to be unique, a text that two books had was hashed with the second one's key."""
    texts = apps.get_model("summarization.BookText").objects
    for pk, stored in list(texts.values_list("pk", "digest")):
        digest = hashlib.sha256(texts.get(pk=pk).text.encode()).hexdigest()
        if digest != stored:
            texts.filter(pk=pk).update(digest=digest)


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0014_workers_keep_their_terms"),
        ("scoring", "0007_revisions"),
        ("summarization", "0014_studies_keep_apart"),
    ]

    operations = [
        migrations.RunPython(give_imports_to_studies, migrations.RunPython.noop),
        migrations.RunPython(digest_texts_alone, migrations.RunPython.noop),
    ]
