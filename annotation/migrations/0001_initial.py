import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("summarization", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Annotation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("public_id", models.CharField(default=annotation.models.new_id, max_length=64)),
                ("note", models.CharField(blank=True, max_length=40)),
                ("start", models.PositiveIntegerField(blank=True, null=True)),
                ("end", models.PositiveIntegerField(blank=True, null=True)),
                ("quote", models.TextField()),
                ("start_2", models.PositiveIntegerField(blank=True, null=True)),
                ("end_2", models.PositiveIntegerField(blank=True, null=True)),
                ("quote_2", models.TextField(blank=True)),
                ("question", models.TextField(blank=True)),
                (
                    "anchoring",
                    models.CharField(
                        choices=[("exact", "Exact"), ("ambiguous", "Ambiguous"), ("unlocated", "Unlocated")],
                        default="exact",
                        max_length=10,
                    ),
                ),
                (
                    "standing",
                    models.CharField(
                        choices=[
                            ("current", "Current"),
                            ("replaced", "Replaced"),
                            ("unmatched", "Unmatched"),
                            ("decoy", "Decoy"),
                        ],
                        default="current",
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ErrorType",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60)),
                ("definition", models.TextField(max_length=1000)),
                ("example", models.TextField(blank=True, max_length=1000)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "annotation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="annotation.annotation",
                    ),
                ),
                (
                    "error_type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="labels", to="annotation.errortype"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="annotation",
            name="types",
            field=models.ManyToManyField(through="annotation.Label", to="annotation.errortype"),
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("slug", models.SlugField(unique=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("draft", "Draft"), ("open", "Open"), ("closed", "Closed")],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "guidelines",
                    models.TextField(
                        blank=True, help_text="Markdown. Annotators see it on every task.", max_length=50000
                    ),
                ),
                (
                    "credit",
                    models.TextField(blank=True, help_text="Whose labels these are. Shown with results and exports."),
                ),
                (
                    "seed",
                    models.PositiveIntegerField(
                        default=annotation.models.new_seed, help_text="The same seed gives the same plans."
                    ),
                ),
                (
                    "grouping",
                    models.CharField(
                        choices=[
                            ("together", "All of a book’s summaries go to the same person"),
                            ("apart", "A person gets at most one summary of a book"),
                        ],
                        default="together",
                        max_length=10,
                    ),
                ),
                (
                    "small_team",
                    models.BooleanField(
                        default=False,
                        verbose_name="Small team: people may validate and compare a book that they annotate, once they have submitted it",
                    ),
                ),
                (
                    "widen_spans",
                    models.BooleanField(
                        default=False,
                        verbose_name="Show validators whole sentences, so that people’s spans look like the judge’s",
                    ),
                ),
                (
                    "require_practice",
                    models.BooleanField(default=False, verbose_name="Require the practice tasks before real work"),
                ),
                ("decoys", models.BooleanField(default=False, verbose_name="Mix decoys into validation")),
                ("annotation_design", models.JSONField(blank=True, default=dict)),
                ("standing_validation", models.JSONField(blank=True, null=True)),
                ("is_sample", models.BooleanField(default=False)),
                ("books_left_out", models.ManyToManyField(blank=True, related_name="+", to="summarization.book")),
                ("systems", models.ManyToManyField(blank=True, related_name="studies", to="summarization.system")),
            ],
            options={
                "verbose_name_plural": "studies",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Rater",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "source",
                    models.CharField(choices=[("human", "Human"), ("judge", "Judge")], default="human", max_length=10),
                ),
                ("name", models.CharField(max_length=200)),
                ("is_member", models.BooleanField(default=False)),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="raters",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="raters", to="annotation.study"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("action", models.CharField(max_length=20)),
                ("detail", models.TextField()),
                ("happened_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="errortype",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="error_types", to="annotation.study"
            ),
        ),
        migrations.AddField(
            model_name="annotation",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="annotations",
                to="annotation.study",
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("annotate", "Annotate"), ("validate", "Validate"), ("compare", "Compare")],
                        default="annotate",
                        max_length=10,
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[("work", "Work"), ("practice", "Practice"), ("reference", "Reference")],
                        default="work",
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("assigned", "Not started"),
                            ("started", "Started"),
                            ("submitted", "Submitted"),
                            ("returned", "Handed back"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="assigned",
                        max_length=10,
                    ),
                ),
                ("position", models.IntegerField(default=0)),
                ("draft", models.JSONField(blank=True, default=dict)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("seconds_by_tab", models.JSONField(blank=True, default=dict)),
                ("active_seconds", models.PositiveIntegerField(default=0)),
                ("comment", models.TextField(blank=True)),
                ("return_reason", models.TextField(blank=True)),
                ("remarks", models.JSONField(blank=True, default=dict)),
                ("touched_at", models.DateTimeField(blank=True, null=True)),
                ("submitted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "other_summary",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="summarization.summary",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tasks",
                        to="annotation.rater",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tasks", to="annotation.study"
                    ),
                ),
                (
                    "summary",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tasks", to="summarization.summary"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Preference",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "criterion",
                    models.CharField(
                        choices=[
                            ("detail", "Detail"),
                            ("structure", "Structure and pacing"),
                            ("logic", "Logic"),
                            ("overall", "Overall"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "choice",
                    models.CharField(choices=[("a", "Summary A"), ("tie", "Tie"), ("b", "Summary B")], max_length=3),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="preferences",
                        to="annotation.task",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="annotation",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="annotations", to="annotation.task"
            ),
        ),
        migrations.CreateModel(
            name="Validation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.UUIDField(default=uuid.uuid4)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("agree", "Agree"), ("partial", "Partially agree"), ("disagree", "Disagree")],
                        max_length=10,
                    ),
                ),
                ("reasons", models.JSONField(blank=True, default=list)),
                ("comment", models.TextField(blank=True)),
                (
                    "annotation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="validations",
                        to="annotation.annotation",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="validations",
                        to="annotation.task",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("annotation", "error_type"), name="one_label_per_type"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_rater_per_name"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_rater_per_person"),
        ),
        migrations.AddConstraint(
            model_name="errortype",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_type_per_name"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["rater", "status", "position"], name="queue_of_rater"),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "annotate")), fields=("rater", "summary"), name="one_pass_each"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "compare")),
                fields=("rater", "summary", "other_summary"),
                name="one_comparison_each",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("kind", "compare"), ("other_summary__isnull", False)),
                    models.Q(models.Q(("kind", "compare"), _negated=True), ("other_summary__isnull", True)),
                    _connector="OR",
                ),
                name="only_comparisons_have_two_summaries",
            ),
        ),
        migrations.AddConstraint(
            model_name="preference",
            constraint=models.UniqueConstraint(fields=("task", "criterion"), name="one_choice_per_criterion"),
        ),
        migrations.AddConstraint(
            model_name="annotation",
            constraint=models.UniqueConstraint(fields=("study", "public_id"), name="one_annotation_per_id"),
        ),
        migrations.AddConstraint(
            model_name="annotation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("end__isnull", True), ("start__isnull", True)),
                    models.Q(("end__gt", models.F("start")), ("end__isnull", False), ("start__isnull", False)),
                    _connector="OR",
                ),
                name="first_span_is_whole",
            ),
        ),
        migrations.AddConstraint(
            model_name="annotation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("end_2__isnull", True), ("start_2__isnull", True)),
                    models.Q(("end_2__gt", models.F("start_2")), ("end_2__isnull", False), ("start_2__isnull", False)),
                    _connector="OR",
                ),
                name="second_span_is_whole",
            ),
        ),
        migrations.AddConstraint(
            model_name="annotation",
            constraint=models.CheckConstraint(
                condition=models.Q(("start__isnull", False), ("anchoring", "unlocated"), _connector="OR"),
                name="located_has_offsets",
            ),
        ),
        migrations.AddConstraint(
            model_name="validation",
            constraint=models.UniqueConstraint(fields=("task", "annotation"), name="one_verdict_each"),
        ),
    ]
