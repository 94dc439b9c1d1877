from typing import Any

import django.utils.timezone
from django.db import migrations, models

import annotation.models.tasks


def move_designs(apps: Any, schema_editor: Any) -> None:
    systems = apps.get_model("summarization", "System").objects
    for study in apps.get_model("annotation", "Study").objects.all():
        if design := study.annotation_design:
            study.designs.create(kind="annotate", people_each=design["per_summary"], share=design["double_share"])
        # The first release stored only the ongoing design.
        for design in study.validation_designs or filter(None, [study.standing_validation]):
            row = study.designs.create(
                kind="validate",
                people_each=design["validators"],
                share=design["share"],
                validates_people=design["people"],
                is_ongoing=design == study.standing_validation,
            )
            row.judges.set(study.raters.filter(source="judge", pk__in=design["judges"]))
        for design in study.comparison_designs:
            pair = {side: systems.filter(name=design[side]).first() for side in ("system_a", "system_b")}
            study.designs.create(kind="compare", people_each=design["raters"], share=design["share"], **pair)
        study.designs.filter(kind__in=study.pooled_kinds).update(is_pooled=True)


def move_feedback(apps: Any, schema_editor: Any) -> None:
    feedback = apps.get_model("annotation", "Feedback").objects
    tasks = apps.get_model("annotation", "Task").objects.exclude(messages=[])
    for pk, messages, has_news in tasks.values_list("pk", "messages", "has_news"):
        for message in messages:
            feedback.create(task_id=pk, is_read=not has_news, **message)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0008_protocols"), ("summarization", "0008_reading_lengths")]

    operations = [
        migrations.RenameField(model_name="task", old_name="feedback", new_name="messages"),
        migrations.CreateModel(
            name="AppliedDesign",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=annotation.models.tasks.kinds_of_task, max_length=10)),
                ("people_each", models.PositiveSmallIntegerField()),
                ("share", models.FloatField()),
                ("is_pooled", models.BooleanField(default=False)),
                ("validates_people", models.BooleanField(default=False)),
                ("is_ongoing", models.BooleanField(default=False)),
                ("judges", models.ManyToManyField(blank=True, related_name="+", to="annotation.rater")),
                ("study", models.ForeignKey("annotation.study", models.CASCADE, related_name="designs")),
                (
                    "system_a",
                    models.ForeignKey("summarization.system", models.SET_NULL, blank=True, null=True, related_name="+"),
                ),
                (
                    "system_b",
                    models.ForeignKey("summarization.system", models.SET_NULL, blank=True, null=True, related_name="+"),
                ),
            ],
            options={"ordering": ["pk"]},
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("sends_back", models.BooleanField(default=False)),
                ("is_read", models.BooleanField(default=False)),
                ("sent_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("task", models.ForeignKey("annotation.task", models.CASCADE, related_name="feedback")),
            ],
            options={"ordering": ["pk"]},
        ),
        migrations.RunPython(move_designs, migrations.RunPython.noop),
        migrations.RunPython(move_feedback, migrations.RunPython.noop),
        migrations.RemoveField(model_name="study", name="annotation_design"),
        migrations.RemoveField(model_name="study", name="comparison_designs"),
        migrations.RemoveField(model_name="study", name="pooled_kinds"),
        migrations.RemoveField(model_name="study", name="standing_validation"),
        migrations.RemoveField(model_name="study", name="validation_designs"),
        migrations.RemoveField(model_name="task", name="messages"),
        migrations.RemoveField(model_name="task", name="has_news"),
    ]
