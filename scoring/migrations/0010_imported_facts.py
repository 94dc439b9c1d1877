import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0016_raters_who_had_an_account"),
        ("scoring", "0009_revision_sentences"),
    ]

    operations = [
        migrations.CreateModel(
            name="ImportedFact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=30)),
                ("book", models.CharField(blank=True, max_length=200)),
                ("system", models.CharField(blank=True, max_length=200)),
                ("subject", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                ("amount", models.FloatField()),
                (
                    "rater",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.rater",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imported_facts",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
    ]
