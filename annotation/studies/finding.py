"""Finding the study that a command means."""

import re

from django.utils.translation import gettext as _

from annotation.models import Study
from summarization.errors import Refused
from summarization.models import System

DEFAULT_SLUG = "main"


def find_study(slug: str | None) -> Study:
    """The study that a command means. The sample counts as the only one just while there is no other."""
    study = _named_or_only(slug) or (None if slug else Study.objects.first())
    if study is None:
        known = ", ".join(Study.objects.values_list("slug", flat=True))
        if not known:
            raise Refused(_("There is no study yet."))
        raise Refused(_("There is no study “{slug}”. There are: {known}.").format(slug=slug, known=known))
    return study


def find_or_draft_study(slug: str | None) -> Study:
    """The study that a command means, or a new unsaved one. Real data never lands in the sample unasked."""
    study = _named_or_only(slug) or Study(slug=slug or DEFAULT_SLUG, name=slug or "Main study")
    check_slug(study.slug)
    return study


def check_slug(slug: str) -> str:
    if not re.fullmatch(r"[\w-]{1,50}", slug, re.ASCII) or slug == "new":
        raise Refused(_("A study's slug is up to 50 letters, digits, hyphens and underscores, and not “new”."))
    return slug


def find_system(name: str, study: Study | None) -> System:
    """The study's own, else the library's, else the only one of that name."""
    if study and study.pk and (own := study.own_systems.filter(name=name).first()):
        return own
    found = list(System.objects.filter(name=name).order_by("study_slug"))
    if not found:
        known = ", ".join(sorted(set(System.objects.values_list("name", flat=True)))) or _("none")
        raise Refused(_("There is no system “{name}”. There are: {known}.").format(name=name, known=known))
    if found[0].study_slug and len(found) > 1:
        problem = _(
            "Several studies have a system “{name}”: {slugs}. To work in one of them, name it with --study. "
            "To work in another, first add the system that you mean under its Contents."
        )
        raise Refused(problem.format(name=name, slugs="; ".join(system.study_slug for system in found)))
    return found[0]


def only_study_slug() -> str:
    """Empty unless there is exactly one study besides the sample."""
    slugs = list(Study.objects.filter(is_sample=False).values_list("slug", flat=True)[:2])
    return slugs[0] if len(slugs) == 1 else ""


def _named_or_only(slug: str | None) -> Study | None:
    if slug:
        return Study.objects.filter(slug=slug).first()
    studies = list(Study.objects.filter(is_sample=False))
    if len(studies) > 1:
        slugs = ", ".join(study.slug for study in studies)
        raise Refused(_("Say which study with --study: {slugs}.").format(slugs=slugs))
    return studies[0] if studies else None
