from collections import Counter

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from summarization.common.access import RESEARCH, allow
from summarization.common.web import paginate, posted, refusals_as_messages, search
from summarization.forms import BookUploadForm
from summarization.library import AddedBooks, add_books, remove_book
from summarization.models import Book, BookText
from summarization.text.books.parsed import name_of_part

EXCERPT = 700


@allow(RESEARCH)
def book_list(request: HttpRequest) -> HttpResponse:
    form = BookUploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        files = ((file.name, file.read) for file in form.cleaned_data["uploads"])
        result = add_books(files, encoding=form.cleaned_data["encoding"])
        report_added(request, result)
        return redirect(result.books[0] if len(result.books) == 1 else "books")
    books = Book.objects.annotate(summary_count=Count("summaries")).order_by("key", "study_slug")
    found = search(request, books, "key", "title", "author", "study_slug")
    return render(request, "summarization/books.html", {"form": form, "page": paginate(request, found)})


@allow(RESEARCH)
def book_detail(request: HttpRequest, pk: int) -> HttpResponse:
    book = get_object_or_404(Book, pk=pk)
    context: dict[str, object] = {
        "book": book,
        "summaries": book.summaries.select_related("system").defer("text").order_by("system"),
    }
    if content := BookText.objects.filter(book=book).first():
        left_out = [part | {"what": name_of_part(part["what"])} for part in content.left_out]
        context |= {"opening": content.text[:EXCERPT], "ending": content.text[-EXCERPT:], "left_out": left_out}
    return render(request, "summarization/book.html", context)


@allow(RESEARCH)
@require_POST
def book_remove(request: HttpRequest, pk: int) -> HttpResponse:
    book = get_object_or_404(Book, pk=pk)
    with refusals_as_messages(request):
        remove_book(book)
        messages.success(request, _("Removed “{book}”.").format(book=book))
    return redirect("books")


def report_added(request: HttpRequest, result: AddedBooks) -> None:
    for encoding, count in Counter(result.encodings.values()).items():
        message = ngettext("Read {count:,} file as {encoding}.", "Read {count:,} files as {encoding}.", count)
        messages.info(request, message.format(count=count, encoding=encoding))
    for problem in result.problems:
        messages.error(request, problem)
    for note in result.notes:
        messages.info(request, note)
    if result.books:
        messages.success(request, _("Books added: {count}.").format(count=len(result.books)))
