import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotation", "0001_initial"),
        ("summarization", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TextMeasure",
            fields=[
                (
                    "summary",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="measure",
                        serialize=False,
                        to="summarization.summary",
                    ),
                ),
                ("tokens", models.PositiveIntegerField(null=True)),
                ("repeated_trigrams", models.FloatField(null=True)),
                ("novel_trigrams", models.FloatField(null=True)),
                ("had_book", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Judge",
            fields=[
                (
                    "rater",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="judge",
                        serialize=False,
                        to="annotation.rater",
                    ),
                ),
                ("model", models.CharField(max_length=200)),
                (
                    "mode",
                    models.CharField(
                        choices=[
                            ("sentence", "One sentence a call, as in the paper"),
                            ("batched", "Ten sentences a call, at a fraction of the cost"),
                        ],
                        max_length=10,
                    ),
                ),
                ("temperature", models.FloatField(blank=True, null=True)),
                ("template", models.TextField()),
                ("is_custom", models.BooleanField(default=False)),
                ("type_ids", models.JSONField()),
                ("example_books", models.ManyToManyField(blank=True, related_name="+", to="summarization.book")),
            ],
        ),
        migrations.CreateModel(
            name="FailedSentence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sentence", models.PositiveIntegerField()),
                ("reason", models.TextField(blank=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="failed_sentences",
                        to="annotation.task",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("task", "sentence"), name="one_failure_per_sentence")],
            },
        ),
    ]
