import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Book",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=200, unique=True)),
                ("title", models.CharField(blank=True, max_length=500)),
                ("author", models.CharField(blank=True, max_length=500)),
                ("language", models.CharField(blank=True, max_length=35)),
                ("words", models.PositiveIntegerField(default=0)),
                ("is_sample", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["key"],
            },
        ),
        migrations.CreateModel(
            name="Prompt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=50, unique=True)),
                ("template", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="System",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "method",
                    models.CharField(
                        blank=True,
                        choices=[("hierarchical", "Hierarchical merging"), ("incremental", "Incremental updating")],
                        max_length=20,
                    ),
                ),
                ("model", models.CharField(blank=True, max_length=200)),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("prompts", models.JSONField(blank=True, default=dict)),
                ("is_sample", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="BookText",
            fields=[
                (
                    "book",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="content",
                        serialize=False,
                        to="summarization.book",
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("left_out", models.JSONField(blank=True, default=list)),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("openai", "OpenAI, or a compatible server"), ("anthropic", "Anthropic")],
                        default="openai",
                        max_length=20,
                        verbose_name="API",
                    ),
                ),
                ("model", models.CharField(help_text="As the provider spells it.", max_length=200)),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Only for another server, such as http://127.0.0.1:8080/v1.",
                        max_length=500,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\Ahttps?://(?:[\\w.-]+|\\[[\\da-fA-F:]+\\])(?::\\d{1,5})?(?:/[\\w./~%:@+-]*)?\\Z",
                                "Give an http or https address, without a password or a query.",
                            )
                        ],
                        verbose_name="base URL",
                    ),
                ),
                (
                    "key_variable",
                    models.CharField(
                        blank=True,
                        help_text="The environment variable that holds the key. If empty: OPENAI_API_KEY or ANTHROPIC_API_KEY for the provider itself, and no key for another server.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Z][A-Z0-9_]*_API_KEY\\Z", "Give a variable's name that ends in _API_KEY."
                            )
                        ],
                    ),
                ),
                (
                    "context_window",
                    models.PositiveIntegerField(
                        default=8192,
                        help_text="In tokens.",
                        validators=[
                            django.core.validators.MinValueValidator(256),
                            django.core.validators.MaxValueValidator(100000000),
                        ],
                    ),
                ),
                (
                    "concurrency",
                    models.PositiveIntegerField(
                        default=4,
                        help_text="Calls at once to this address, over all runs and workers.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(256),
                        ],
                    ),
                ),
                (
                    "input_price",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="input price, $ per million tokens",
                    ),
                ),
                (
                    "cached_price",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="cached input price",
                    ),
                ),
                (
                    "output_price",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="output price",
                    ),
                ),
            ],
            options={
                "ordering": ["model", "base_url"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("kind", "base_url", "model"),
                        name="one_provider_per_model",
                        violation_error_message="This model is already set up at this address.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("words", models.PositiveIntegerField()),
                (
                    "flaw",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("over_limit", "Over its length limit"),
                            ("cut_off", "Cut off"),
                            ("flawed_step", "An earlier step was too long or cut off"),
                        ],
                        max_length=20,
                    ),
                ),
                ("sentences", models.JSONField()),
                ("text", models.TextField()),
                (
                    "book",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="summaries",
                        to="summarization.book",
                    ),
                ),
                (
                    "system",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="summaries", to="summarization.system"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "summaries",
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("job", models.CharField(max_length=20)),
                ("scope", models.CharField(blank=True, max_length=50)),
                ("title", models.CharField(max_length=500)),
                ("arguments", models.JSONField(blank=True, default=dict)),
                ("endpoint", models.JSONField()),
                ("budget", models.FloatField(blank=True, null=True)),
                ("spent", models.FloatField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Done, with failures"),
                            ("stopped", "Stopped"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("message", models.TextField(blank=True)),
                ("failures", models.JSONField(blank=True, default=dict)),
                ("steps_done", models.PositiveIntegerField(default=0)),
                ("steps_total", models.PositiveIntegerField(default=0)),
                ("seconds_left", models.PositiveIntegerField(blank=True, null=True)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lease", models.CharField(blank=True, max_length=32)),
                ("heartbeat", models.DateTimeField(blank=True, null=True)),
                ("address", models.CharField(max_length=500)),
                ("slots", models.PositiveIntegerField(default=0)),
                ("paused_until", models.DateTimeField(blank=True, null=True)),
                (
                    "system",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="summarization.system"
                    ),
                ),
            ],
            options={
                "ordering": ["-started_at", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step", models.CharField(max_length=50)),
                ("attempt", models.PositiveIntegerField(default=1)),
                ("model", models.CharField(max_length=200)),
                ("outcome", models.CharField(max_length=20)),
                ("replay_key", models.CharField(blank=True, max_length=64, null=True, unique=True)),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("cached_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                ("cost", models.FloatField(blank=True, null=True)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reply", models.TextField(blank=True)),
                ("request", models.TextField()),
                (
                    "book",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="calls",
                        to="summarization.book",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="calls",
                        to="summarization.run",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["run", "book", "step"], name="calls_by_step")],
            },
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=50)),
                ("level", models.PositiveSmallIntegerField(default=0)),
                ("sources", models.JSONField(blank=True, default=list)),
                (
                    "flaw",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("over_limit", "Over its length limit"),
                            ("cut_off", "Cut off"),
                            ("flawed_step", "An earlier step was too long or cut off"),
                        ],
                        max_length=20,
                    ),
                ),
                ("text", models.TextField()),
                (
                    "summary",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="steps", to="summarization.summary"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "constraints": [models.UniqueConstraint(fields=("summary", "position"), name="one_step_per_position")],
            },
        ),
        migrations.AddConstraint(
            model_name="summary",
            constraint=models.UniqueConstraint(fields=("book", "system"), name="one_summary_per_book_and_system"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("job", "scope", "system"), name="one_run_per_piece_of_work"),
        ),
    ]
