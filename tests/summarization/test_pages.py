"""What the library's pages explain."""

from django.urls import reverse

from summarization.models import Book
from tests.builders import signed_in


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
