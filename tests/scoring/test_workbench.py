import pytest
from lxml import html

from annotation.assignment.plans import apply_plan
from annotation.models import Study
from annotation.planning.reviewing import ValidationDesign
from annotation.studies.parts import BookChoice, books_by_part, split_books
from summarization.models import Call, Provider, Run, System
from summarization.runs.engine import execute
from tests.builders import add_summaries, import_files, make_book, make_study, read_csv, rows_of, signed_in
from tests.scoring.judged import add_judge, like_people, read_by_people
from tests.summarization.running import summarize

pytestmark = pytest.mark.django_db
BOOKS = [f"book{n}" for n in range(10)]
PAGE = "/studies/study/judge/"


@pytest.fixture
def provider(model):
    return Provider.objects.create(model="m", base_url=model.url, input_price=1, output_price=2)


@pytest.fixture
def submit(researcher, provider):
    def post(button, page=PAGE, **fields):
        form = {"systems": System.objects.first().pk, "provider": provider.pk, "mode": "graded", button: ""}
        response = signed_in(researcher).post(page, form | fields, follow=True)
        for run in Run.objects.filter(status="queued"):
            execute(run.pk)
        return response

    return post


def judged_books(study):
    return {row["book"] for row in rows_of(study, "readings", source="judge")}


def test_a_split_is_exact_follows_its_seed_and_is_not_moved_by_later_books():
    study = make_study(books=BOOKS)
    split_books(study, 1, 0.3, None)
    before = books_by_part(study)
    assert [len(keys) for keys in before.values()] == [3, 7]
    add_summaries(study, [f"later{n}" for n in range(30)])
    assert {part: [key for key in keys if key in BOOKS] for part, keys in books_by_part(study).items()} == before
    split_books(study, 2, 0.3, None)
    assert [key for key in books_by_part(study)["dev"] if key in BOOKS] != before["dev"]


def test_keys_with_commas_can_be_typed():
    keys = ['Tomorrow, and "Tomorrow"', "b"]
    assert BookChoice.parse({"books": BookChoice(keys=keys).typed_keys}).keys == keys


def test_a_run_keeps_to_a_limit_a_part_or_named_books(submit, model):
    study = make_study(books=BOOKS)
    for _ in range(2):
        submit("start", limit=2)
    two = judged_books(study)
    submit("start", limit=3)
    assert (len(model.seen), len(two), two < judged_books(study)) == (3, 2, True)
    assert "on 3 of its books" in Run.objects.get().title

    assert "no summary of a book “nope”" in submit("start", books="book1, nope").text
    assert "split in half" in submit("estimate", part="dev").text
    assert Study.objects.get().split is None
    submit("start", part="dev", name="on-dev")
    study.refresh_from_db()
    assert [row["book"] for row in rows_of(study, "readings", rater="on-dev")] == books_by_part(study)["dev"]


def test_the_command_takes_several_systems(site, model):
    study = make_study(books=BOOKS)
    with_model = "--provider", "openai", "--model", "m", "--base-url", model.url
    both = "--system", "alpha-system", "--system", "beta-system"
    printed = site.run("judge", *both, "--mode", "graded", "--books", "book1", "book2", *with_model).stderr
    assert "beta-system scores 75.0 by m-graded, on 2 of its 10 summaries." in printed
    assert len(rows_of(study, "readings")) == len(model.seen) == 4
    assert [row["summaries"] for row in site.export("scores", "--books", "book1")] == [1] * 4
    assert (
        "--system once" in site.run("summarize", *both, "--method", "incremental", *with_model, succeeds=False).stderr
    )


def test_results_keep_to_the_chosen_books_on_every_page(researcher):
    study, client = read_by_people(), signed_in(researcher)
    add_judge(study, "j", like_people)
    split_books(study, 1, 0.25, None)
    for query, books in (("part=dev", 3), ("books=book1, book2", 2), ("limit=5", 5), ("part=dev&limit=5", 3)):
        page = client.get(f"/studies/study/results/?{query}")
        assert {row.values[3] for row in page.context["figures"][0].rows} == {books}
        assert client.get(f"/studies/study/summaries/?{query}").context["page"].paginator.count == 2 * books
        table = read_csv(client.get(f"/studies/study/results/agreement/report-cards.csv?{query}").content)
        assert table[0]["Books"] == str(books)
    assert 'href="/studies/study/results/reliability/?part=dev&amp;limit=5"' in page.text
    refused = client.get("/studies/study/results/?books=nope")
    assert (refused.status_code, "no summary of a book “nope”" in refused.text) == (400, True)


def test_a_trial_shows_marks_reply_and_cost_and_keeps_only_its_call(submit):
    study = make_study()
    page = submit("try", books="two").text
    assert "Tried on two by alpha-system" in page
    assert '">Zed</mark>' in page
    assert "&quot;probability&quot;: 60" in page
    assert f"${Call.objects.get().cost:.4f}" in page
    assert not (study.judges.exists() or Run.objects.exists())
    assert "could exceed the budget" in submit("try", budget=0).text


def test_a_new_run_starts_from_an_earlier_ones_settings(submit, researcher, model):
    study = make_study()
    assert "{numbered_summary}" in submit("edit", name="mine").context["form"]["template"].value()
    submit("start", temperature=0.5, books="two")
    form = signed_in(researcher).get(PAGE, {"from": "m-graded"}).context["form"]
    settings = {name: form[name].value() for name in ("template", "temperature", "threshold", "books")}
    submit("start", **settings | {"template": settings["template"].replace("\n", "\r\n")})
    assert (study.judges.count(), len(model.seen)) == (1, 1)
    submit("start", **settings | {"template": "Be strict. " + settings["template"]})
    assert (study.judges.count(), model.seen[-1].prompt[:10], model.seen[-1].body["temperature"]) == (
        2,
        "Be strict.",
        0.5,
    )


def test_a_new_run_can_be_pointed_at_test_and_goes_on_with_the_judge_that_it_came_from(submit, researcher):
    study = make_study(books=BOOKS)
    submit("start", part="dev", limit=1)
    submit("start", part="dev", limit=2, name="second")
    add_summaries(study, [f"later{n}" for n in range(4)])
    form = signed_in(researcher).get(PAGE, {"from": "second"}).context["form"]
    settings = {name: form[name].value() or "" for name in ("template", "part", "books", "limit", "continues")}
    assert settings["part"] == "dev"
    submit("start", **settings | {"part": "test"})
    study.refresh_from_db()
    assert {row["book"] for row in rows_of(study, "readings", rater="second")} > set(books_by_part(study)["test"])
    assert "None of the books that you named" in submit("start", part="test", books=books_by_part(study)["dev"][0]).text


def test_a_finished_run_shows_its_score_and_leads_to_its_calls(submit, researcher):
    make_study()
    submit("start")
    client, address = signed_in(researcher), Run.objects.get().get_absolute_url()
    assert "alpha-system scores 75.0 by m-graded, on 2 of its 2 summaries" in client.get(address).text
    calls = client.get(f"{address}calls/").text
    assert calls.count("2. Zed arrives by night.") == calls.count("&quot;probability&quot;: 60") == 2


def test_a_book_that_the_prompt_quotes_is_left_out_for_every_system(submit):
    study = make_study(books=["one"])
    quoted = "The ferry sinks at dawn, and nobody on the far shore sees it go."
    add_summaries(study, ["two"], ["alpha-system"])
    add_summaries(study, ["two"], ["beta-system"], quoted)
    prompt = f"Example: {quoted.upper()}\n{{}}\nThe sentence to judge:\n{{}}"
    assert "quotes a summary of “two”" in submit("start", mode="sentence", template=prompt).text
    assert judged_books(study) == {"one"}


def test_a_hidden_judge_leaves_the_pages_and_stays_in_the_exports(researcher):
    study, client = read_by_people(), signed_in(researcher)
    rater = add_judge(study, "the-hidden-one", like_people)
    pages = [f"/studies/study/{path}/" for path in ("results", "results/agreement", "summaries", "disagreements")]
    client.post(f"{PAGE}{rater.pk}/hide/")
    assert not any("the-hidden-one" in client.get(page).text for page in pages)
    assert "1 judge hidden" in client.get(pages[0]).text
    assert len(rows_of(study, "judges")) == 1
    client.post(f"{PAGE}{rater.pk}/hide/", {"show": ""})
    assert all("the-hidden-one" in client.get(page).text for page in pages)


def test_a_judge_is_deleted_only_while_nothing_rests_on_it(submit, study, researcher, model):
    client = signed_in(researcher)

    def delete(name):
        return client.post(f"{PAGE}{study.judges.get(name=name).pk}/delete/", follow=True).text

    submit("start")
    submit("start", threshold=0.1)
    assert "other judges are based on it" in delete("m-graded")
    assert all("is deleted" in delete(name) for name in ("m-graded-at-0.1", "m-graded"))
    assert (rows_of(study, "annotations"), len(rows_of(study, "calls"))) == ([], 2)
    assert client.get(Run.objects.get().get_absolute_url()).status_code == 200

    submit("start")
    assert len(model.seen) == 4
    apply_plan(study, ValidationDesign(judges=[study.judges.get().pk]), None)
    assert "were sent for validation" in delete("m-graded")


def test_a_researcher_judges_what_they_made_without_an_admin(submit, researcher, provider):
    system = summarize(provider.endpoint, [make_book(paragraphs=1)], name="mine").system
    client = signed_in(researcher)
    assert f"/judge/?system={system.pk}" in client.get(system.get_absolute_url()).text
    page = client.post("/judge/", {"systems": system.pk, "name": "My test"}).url
    submit("start", page)
    assert rows_of(Study.objects.get(), "scores")[0]["score"] == 100

    import_files(make_study("other", books=()), {"more.json": {"tale": "Zed comes."}})
    more = System.objects.get(name="more").pk
    assert "more (other) joins the study" in submit("estimate", page, systems=more).text
    assert Study.objects.get(slug="my-test").systems.count() == 1
    submit("start", page, systems=more)
    assert Study.objects.get(slug="my-test").systems.count() == 2


def test_a_first_visit_shows_only_what_a_newcomer_needs(researcher, model):
    make_study()
    browser = signed_in(researcher)
    assert "No model is set up" in browser.get(PAGE).text
    Provider.objects.create(model="m", base_url=model.url)
    for address, current in ((PAGE, "Judges"), ("/studies/study/coverage/", "Coverage")):
        page = html.fromstring(browser.get(address).text)
        assert page.xpath("//nav[@class='tabs']/a/text()") == ["Judges", "Coverage"]
        assert page.xpath("//nav[@class='tabs']/a[@aria-current='page']/text()") == [current]
        shown = page.xpath("//main//*[self::select or self::input][@type!='hidden' or not(@type)]")
        assert {field.name for field in shown if not field.xpath("ancestor::details[not(@open)]")} == {
            "provider",
            "systems",
            "budget",
        }
        assert not page.xpath("//main//section")
        refused = html.fromstring(browser.post(address, {"limit": "0", "mode": "graded"}).text)
        assert refused.xpath("//details[@open]//input[@name='limit'][@aria-invalid]")


def test_a_judges_page_offers_report_cards_only_once_annotators_have_read(researcher, submit):
    study = make_study()
    submit("start")
    address = f"{PAGE}{study.judges.get().pk}/"
    browser = signed_in(researcher)
    page = browser.get(address).text
    assert "Higher is better" in page and "Report cards" not in page and "Calibrate" not in page
    reading = {"book": "one", "system": "alpha-system", "rater": "reader", "source": "human", "failed_sentences": []}
    import_files(study, {"readings.json": [reading]})
    page = browser.get(address).text
    assert "Report cards" in page and "Calibrate" in page
