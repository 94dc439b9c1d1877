from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0016_raters_who_had_an_account"),
        ("summarization", "0014_studies_keep_apart"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="poolentry",
            name="pool_in_order",
        ),
        migrations.AddIndex(
            model_name="annotation",
            index=models.Index(fields=["task", "standing", "anchoring"], name="annotations_of_task"),
        ),
        migrations.AddIndex(
            model_name="annotation",
            index=models.Index(fields=["study", "standing"], name="annotations_by_standing"),
        ),
        migrations.AddIndex(
            model_name="poolentry",
            index=models.Index(
                fields=["study", "kind", "summary", "other_summary", "wanted", "position"], name="pool_of_kind"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("purpose", "work"), _negated=True), fields=["study"], name="tasks_besides_work"
            ),
        ),
        migrations.AddIndex(
            model_name="validation",
            index=models.Index(fields=["annotation", "task"], name="validators_of_annotation"),
        ),
    ]
