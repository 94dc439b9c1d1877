from annotation.models import Study
from tests.builders import Desk, assign, make_study, signed_in


def test_a_submission_leads_on_only_within_its_study_and_the_sample_comes_last(first):
    sample = make_study("sample", people=[first], text="A sample text.")
    Study.objects.filter(pk=sample.pk).update(is_sample=True)
    in_sample = assign(sample, first, "one")
    sample.tasks.update(status="started")  # which would otherwise come first
    study = make_study(people=[first])
    one, other = assign(study, first, "one")
    client = signed_in(first)
    assert client.get("/tasks/next/").url in (one.get_absolute_url(), other.get_absolute_url())

    assert Desk(one).submit(nothing_confusing=True).json()["next"] == other.get_absolute_url()
    assert Desk(other).submit(nothing_confusing=True).json()["next"] == "/tasks/"
    assert client.get("/tasks/next/").url in [task.get_absolute_url() for task in in_sample]
