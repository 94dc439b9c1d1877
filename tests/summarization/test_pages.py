"""What the library's pages explain."""

from django.urls import reverse
from lxml import html

from summarization.models import Book, Provider, Run
from tests.builders import make_user, signed_in


def test_an_empty_list_of_systems_says_what_to_do(researcher):
    page = signed_in(researcher).get(reverse("systems")).text
    assert "<h1>Systems</h1>" in page
    assert "No systems here. Summarize some books" in page


def test_the_list_of_systems_explains_its_figures(researcher, study):
    page = signed_in(researcher).get(reverse("systems")).text
    assert "“Flawed” counts the summaries" in page
    assert "“Mean words” is the average length" in page


def test_a_book_without_a_text_says_what_to_name_its_file(researcher):
    book = Book.objects.create(key="lighthouse")
    assert "whose name is the book’s key, lighthouse." in signed_in(researcher).get(book.get_absolute_url()).text


def test_the_form_for_a_model_says_where_the_key_goes(admin):
    assert "not the key itself" in signed_in(admin).get(reverse("provider-new")).text


def test_saving_a_first_model_leads_back_to_the_page_that_needed_it(study):
    client = signed_in(make_user("lead", "admin", "researcher"))
    judge_page = reverse("judge", args=[study.slug])
    (address,) = html.fromstring(client.get(judge_page).text).xpath("//a[.='Add one.']/@href")
    form = {"kind": "openai", "model": "m", "concurrency": 1}
    assert client.post(address, form).url == judge_page
    elsewhere = reverse("provider-new", query={"next": "//example.invalid/"})
    assert client.post(elsewhere, form | {"model": "n"}).url == reverse("providers")


def test_starting_a_judge_stays_in_the_study_and_its_run_leads_back(researcher, study, model):
    client = signed_in(researcher)
    judge_page = reverse("judge", args=[study.slug])
    provider = Provider.objects.create(model="m", base_url=model.url)
    form = {"systems": study.systems.first().pk, "provider": provider.pk, "mode": "graded", "start": ""}
    started = client.post(judge_page, form, follow=True)
    assert started.request["PATH_INFO"] == reverse("judge-detail", args=[study.slug, study.judges.get().pk])
    run_page = Run.objects.get().get_absolute_url()
    assert f'href="{run_page}"' in started.text
    links = html.fromstring(client.get(run_page).text).xpath("//main//a/@href")
    assert {judge_page, reverse("results", args=[study.slug])} <= set(links)
