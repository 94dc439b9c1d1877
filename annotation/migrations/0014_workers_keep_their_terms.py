"""Workers keep the code that they were given, and the reward that they were offered."""

from typing import Any

from django.db import migrations


def keep_workers_terms(apps: Any, schema_editor: Any) -> None:
    for crowd in apps.get_model("annotation", "Crowd").objects.all():
        crowd.workers.filter(outcome="finished").update(code=crowd.finished_code)
        crowd.workers.filter(outcome__in=["screened_out", "left"]).update(code=crowd.screened_out_code)
        crowd.workers.exclude(outcome="finished").update(reward=crowd.reward)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0013_studies_keep_apart")]

    operations = [migrations.RunPython(keep_workers_terms, migrations.RunPython.noop)]
