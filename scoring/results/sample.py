"""Which studies have the sample's labels. A model made those, so they must never pass for people's."""

from annotation.models import Study

SAMPLE_FACT = "sample study"  # the kind of fact by which a zip says that it came from the sample


def is_sample(study: Study) -> bool:
    """Also of a study that was imported from the sample's zip."""
    return study.is_sample or study.imported_facts.filter(kind=SAMPLE_FACT).exists()


def has_work_by_accounts(study: Study) -> bool:
    """The sample's own raters have no accounts, so this is the work of people who tried its tasks."""
    counted = study.tasks.in_results().by_people()
    return counted.exclude(rater__in=study.imported_people).exists()
