"""Earlier versions recorded only whether a task came from the pool, so the other tasks' origin stays unknown."""

from typing import Any

from django.db import migrations, models


def keep_drawn_tasks(apps: Any, schema_editor: Any) -> None:
    apps.get_model("annotation", "Task").objects.filter(is_drawn=True).update(assigned_by="pool")


def mark_drawn_tasks(apps: Any, schema_editor: Any) -> None:
    apps.get_model("annotation", "Task").objects.filter(assigned_by="pool").update(is_drawn=True)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0014_workers_keep_their_terms")]

    operations = [
        migrations.AddField(
            model_name="task",
            name="assigned_by",
            field=models.CharField(
                blank=True, choices=[("plan", "Plan"), ("pool", "Pool"), ("hand", "Hand")], max_length=10
            ),
        ),
        migrations.RunPython(keep_drawn_tasks, mark_drawn_tasks),
    ]
