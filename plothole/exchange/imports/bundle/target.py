"""Which study a zip goes into, when nobody names one."""

from django.utils.translation import gettext as _

from annotation.models import Study
from annotation.studies.finding import DEFAULT_SLUG
from annotation.studies.setup import draft_study
from plothole.exchange.imports.batch import Batch
from plothole.exchange.imports.bundle_records import Bundle


def study_for(batch: Batch, bundle: Bundle) -> Study:
    """Its own study, else a new one. It never goes into another unasked."""
    own = [study for study in Study.objects.order_by("pk") if bundle.is_of(study)]
    if own:
        return next((study for study in own if study.slug == bundle.slug), own[0])
    if Study.objects.filter(is_sample=False).exists():
        note = _(
            "The zip matches no existing study, so a new study is created. To add it to an existing study, use --study."
        )
        batch.notes.append(note)
    return new_study_for(batch, bundle)


def new_study_for(batch: Batch, bundle: Bundle) -> Study:
    """It is unsaved."""
    slug = bundle.slug or DEFAULT_SLUG
    if not Study.objects.filter(slug=slug).exists():
        return Study(slug=slug, name=bundle.name)
    study = draft_study(bundle.slug or bundle.name)
    if bundle.slug:
        note = _("Another study has the slug {taken}, so this one gets {slug}.")
        batch.notes.append(note.format(taken=slug, slug=study.slug))
    return study


def is_empty(study: Study) -> bool:
    return not study.systems.exists()
