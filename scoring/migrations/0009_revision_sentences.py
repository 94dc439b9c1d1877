from typing import Any

from django.db import migrations, models


def copy_sentences(apps: Any, schema_editor: Any) -> None:
    summaries = apps.get_model("summarization", "Summary").objects.filter(pk=models.OuterRef("original"))
    revisions = apps.get_model("scoring", "Revision").objects.using(schema_editor.connection.alias)
    revisions.update(sentences=models.Subquery(summaries.values("sentences")))


class Migration(migrations.Migration):
    dependencies = [("scoring", "0008_imports_belong_to_studies")]

    operations = [
        migrations.AddField(model_name="revision", name="sentences", field=models.JSONField(default=list)),
        migrations.RunPython(copy_sentences, migrations.RunPython.noop),
    ]
