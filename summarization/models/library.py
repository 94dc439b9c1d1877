"""Books, systems and their summaries."""

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from summarization.methods import all_methods, hierarchical
from summarization.text.scripts import script_of

NAME_LENGTH = 200


def method_choices() -> list[tuple[str, str]]:
    return [(name, gettext(method.LABEL)) for name, method in all_methods().items()]


def _study_slug() -> "models.CharField[str, str]":
    """The study that it was imported into, or made in. It is empty in the library, which all studies can draw on."""
    return models.CharField(max_length=80, blank=True, editable=False)


class Book(models.Model):
    """A book. Its text is empty when only summaries of it were imported."""

    key = models.CharField(max_length=NAME_LENGTH, db_index=True)
    study_slug = _study_slug()
    title = models.CharField(max_length=500, blank=True)
    author = models.CharField(max_length=500, blank=True)
    language = models.CharField(max_length=35, blank=True)
    words = models.PositiveIntegerField(default=0)
    is_sample = models.BooleanField(default=False)

    class Meta:
        ordering = ["key"]
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=models.Q(study_slug=""), name="one_library_book_per_key")
        ]

    def __str__(self) -> str:
        return self.title or self.key

    def get_absolute_url(self) -> str:
        return reverse("book", args=[self.pk])


class BookText(models.Model):
    """Kept apart from `Book`, so that no list or join drags a megabyte along."""

    book = models.OneToOneField(Book, models.CASCADE, primary_key=True, related_name="content")
    digest = models.CharField(max_length=64, db_index=True)
    left_out = models.JSONField(default=list, blank=True)
    text = models.TextField()

    def __str__(self) -> str:
        return gettext("Text of {book}").format(book=self.book)

    @classmethod
    def text_of(cls, book: Book | int) -> str | None:
        return cls.objects.filter(book=book).values_list("text", flat=True).first()


class System(models.Model):
    """A way of making summaries: method, model, settings and prompts, frozen under a name."""

    name = models.CharField(max_length=NAME_LENGTH)
    study_slug = _study_slug()
    method = models.CharField(max_length=20, choices=method_choices, blank=True)
    model = models.CharField(max_length=NAME_LENGTH, blank=True)
    settings = models.JSONField(default=dict, blank=True)  # empty for imported summaries
    prompts = models.JSONField(default=dict, blank=True)
    is_sample = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["name", "study_slug"], name="one_system_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("system", args=[self.pk])

    @property
    def is_imported(self) -> bool:
        return bool(self.study_slug) and not self.settings

    @property
    def full_name(self) -> str:
        """For lists that hold the systems of several studies."""
        return f"{self.name} ({self.study_slug})" if self.study_slug else self.name

    def name_in(self, study_slug: str) -> str:
        """Names its study too, unless it is this one."""
        return self.name if self.study_slug == study_slug else self.full_name

    @property
    def steps_title(self) -> str:
        return gettext(all_methods().get(self.method, hierarchical).STEPS_TITLE)


class Summary(models.Model):
    """Its text never changes, as annotations point into it. Its sentences change only if a researcher asks."""

    class Flaw(models.TextChoices):
        OVER_LIMIT = "over_limit", _("Over its length limit")
        CUT_OFF = "cut_off", _("Cut off")
        FLAWED_STEP = "flawed_step", _("An earlier step was too long or cut off")

    book = models.ForeignKey(Book, models.PROTECT, related_name="summaries", db_index=False)
    system = models.ForeignKey(System, models.PROTECT, related_name="summaries")
    words = models.PositiveIntegerField()
    reading_words = models.PositiveIntegerField(null=True, blank=True)  # in English words; if empty, as `words`
    flaw = models.CharField(max_length=20, choices=Flaw, blank=True)
    language = models.CharField(max_length=35, blank=True)  # if empty, it is split as English
    sentences = models.JSONField()  # [start, end] in code points
    text = models.TextField()

    class Meta:
        verbose_name_plural = "summaries"
        constraints = [models.UniqueConstraint(fields=["book", "system"], name="one_summary_per_book_and_system")]

    def __str__(self) -> str:
        return gettext("{book} by {system}").format(book=self.book, system=self.system)

    def get_absolute_url(self) -> str:
        return reverse("summary", args=[self.pk])

    @property
    def lang(self) -> str:
        """For its element on a page."""
        return self.language or script_of(self.text) or "en"


class SummaryLabel(models.Model):
    """An extra column of an imported table, such as a genre. Results can be kept to the summaries that have it."""

    summary = models.ForeignKey(Summary, models.CASCADE, related_name="labels", db_index=False)
    name = models.CharField(max_length=NAME_LENGTH)
    value = models.CharField(max_length=NAME_LENGTH)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["summary", "name"], name="one_value_per_label")]

    def __str__(self) -> str:
        return f"{self.name}={self.value}"


class Step(models.Model):
    """One node of a summary's merge tree, or one moment of its update timeline."""

    summary = models.ForeignKey(Summary, models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField()
    name = models.CharField(max_length=50)
    level = models.PositiveSmallIntegerField(default=0)
    sources = models.JSONField(default=list, blank=True)
    flaw = models.CharField(max_length=20, choices=Summary.Flaw, blank=True)
    text = models.TextField()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["summary", "position"], name="one_step_per_position")]

    def __str__(self) -> str:
        return self.name


class Prompt(models.Model):
    """An edited prompt, which new systems use in place of the built-in one."""

    name = models.CharField(max_length=50, unique=True)
    template = models.TextField()

    def __str__(self) -> str:
        return self.name
