import io
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotation.assignment.plans import apply_plan
from annotation.models import Study
from annotation.planning.reviewing import ComparisonDesign
from annotation.protocols import PROTOCOLS
from annotation.protocols.files import read_protocol, write_protocol
from annotation.studies.members import add_members
from scoring.judge.prompting import built_in_template
from scoring.results.pages import PAGES
from summarization.errors import Refused
from tests.builders import Desk, add_summaries, annotate, assign, exported, note, rows_of, signed_in
from tests.scoring.reported import report_without_references

OWN = """
name = "tone"
judges = "whether a reply is polite"
conditions = ["A customer would take offence."]
criteria = { warmth = "Warmth" }
words = { score = "Politeness", nothing_found = "All polite" }

[[types]]
name = "curt"
definition = "Too short to be kind."
"""


@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)
def test_a_protocol_reads_back_as_written_however_it_is_saved(protocol):
    text = write_protocol(protocol)
    for data in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16")):
        assert read_protocol(data) == protocol


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("judges =", "judge =", "“judge” is not allowed at that place"),
        ('"tone"', "tone", "not valid TOML.*line 2"),
        ('"tone"', '"coherence"', "Choose another name"),
        ('"Politeness"', '"BooookScore"', "Only the coherence score"),
        ('["A customer would take offence."]', '"One"', "must be a list"),
        ("warmth =", "comment =", "cannot be the key"),
        ('"curt"', '"curt, rude"', "cannot be a type"),
        ('"Warmth"', f'"{"x" * 200_000}"', "at most 200 kB"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_its_cause(old, new, reason):
    with pytest.raises(Refused, match=reason):
        read_protocol(OWN.replace(old, new).encode())


def test_screens_prompts_results_and_the_report_speak_of_ones_own_protocol(db, tmp_path, first, second, researcher):
    (file := tmp_path / "tone.toml").write_text(OWN)
    for _ in range(2):
        call_command("create_study", "tone", protocol=str(file), stdout=io.StringIO())
    with pytest.raises(Refused, match="another protocol"):
        call_command("create_study", "tone")
    Study.objects.update(status="open")
    study = Study.objects.get()
    add_summaries(study, ["one"])
    add_members(study, [first, second], None)
    task = assign(study, first, "one")[0]
    texts = [signed_in(first).get(path).text for path in (task.get_absolute_url(), "/tasks/")]
    annotate(task, note(task, "Zed", types=["curt"]))
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    desk = Desk(study.tasks.get(kind="compare"))
    assert desk.save("detail", {"choice": "a", "reason": "?"})["problems"]
    desk.save("warmth", {"choice": "a", "reason": "Kind"})
    desk.submit()
    assert [row["criterion"] for row in rows_of(study, "preferences")] == ["warmth"]
    texts += [signed_in(researcher).get(f"/studies/tone/results/{page}/").text for page in PAGES if page != "planning"]
    texts += [report_without_references(study), built_in_template(study.protocol, "", "graded")]
    everything = " ".join(texts).replace("nothing-confusing", "")
    assert all(words in everything for words in ("All polite", "Politeness", "Warmth", "would take offence"))
    assert not [words for words in ("BooookScore", "confus", "coheren", "story") if words in everything]
    assert read_protocol(exported(study, "protocol")) == study.protocol


def test_a_protocol_changes_only_until_the_study_holds_work(study, admin, first):
    client = signed_in(admin)
    client.post("/studies/study/settings/protocol/", {"protocol_file": SimpleUploadedFile("own.toml", OWN.encode())})
    study.refresh_from_db()
    assert (study.protocol.name, [one.name for one in study.error_types.all()]) == ("tone", ["curt"])
    annotate(assign(study, first, "one")[0])
    assert (
        "the protocol cannot change"
        in client.post("/studies/study/settings/protocol/", {"protocol": "translation"}).text
    )


def test_coherence_may_have_its_own_criteria_but_never_the_source():
    changed = replace(PROTOCOLS["coherence"], criteria={"pace": "Pace"})
    assert read_protocol(write_protocol(changed).encode()).is_coherence
    with pytest.raises(Refused, match="Choose another name"):
        read_protocol(write_protocol(replace(changed, shows_source=True)).encode())
