"""Every figure leads to exactly what it counts."""

import pytest
from django.core.management import call_command

from annotation.models import Study
from scoring.results.pages import PAGES
from tests.builders import signed_in

pytestmark = pytest.mark.once


def follow_every_link(client, scope=""):
    followed = 0
    for page in PAGES:
        for figure in client.get(f"/studies/study/results/{page}/?{scope}").context["figures"]:
            for row in figure.rows:
                if row.link:
                    listed = client.get(f"{row.link}{'&' if '?' in row.link else '?'}{scope}")
                    assert listed.status_code == 200
                if row.listed is not None:
                    assert row.listed in row.values
                    assert listed.context["page"].paginator.count == row.listed, (figure.slug, row.values[:3])
                    followed += 1
    return followed


def test_on_the_release(shared, researcher):
    call_command("import_booookscore", shared / "booookscore", study="study")
    assert follow_every_link(signed_in(researcher)) > 120
    assert follow_every_link(signed_in(researcher), "limit=7&systems=gpt4-4096-inc&raters=humans&raters=gpt-4") > 30


def test_on_many_readers(optional_data, researcher):
    call_command("import_annotations", optional_data("many-readers"), study="study", add_types=True)
    Study.objects.get().error_types.filter(labels=None).delete()
    assert follow_every_link(signed_in(researcher)) > 100
