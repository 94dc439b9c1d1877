"""A study's systems and books."""

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from annotation.models import Study
from annotation.studies.books import StudyShelf
from annotation.studies.contents import choose_books, choose_systems
from annotation.studies.forms import ContentsForm
from annotation.views.access import study_page
from summarization.common.access import MANAGE
from summarization.common.web import chosen_ids, paginate, refusals_as_messages, refusals_on, search
from summarization.forms import BookUploadForm
from summarization.library import add_books
from summarization.models import Book
from summarization.views.books import report_added


@study_page(MANAGE)
def contents(request: HttpRequest, study: Study) -> HttpResponse:
    form = ContentsForm(study, request.user, request.POST if "save" in request.POST else None)
    upload = BookUploadForm(request.POST, request.FILES) if "upload" in request.POST else BookUploadForm()
    if form.is_valid():
        with refusals_on(form):
            choose_systems(study, *form.edits(), request.user)
            messages.success(request, _("Saved."))
            return redirect(request.get_full_path())
    elif upload.is_valid():
        files = ((file.name, file.read) for file in upload.cleaned_data["uploads"])
        shelf = StudyShelf(study, request.user)
        report_added(request, add_books(files, encoding=upload.cleaned_data["encoding"], shelf=shelf))
        return redirect(request.get_full_path())
    elif "books" in request.POST:
        with refusals_as_messages(request):
            choose_books(study, chosen_ids(request, "book"), included=request.POST["books"] == "include")
        return redirect(request.get_full_path())
    books = Book.objects.filter(summaries__in=study.all_summaries).annotate(
        summary_count=Count("summaries"), left_out=Exists(study.books_left_out.filter(pk=OuterRef("pk")))
    )
    context = {
        "study": study,
        "form": form,
        "upload": upload,
        "page": paginate(request, search(request, books, "key", "title").order_by("key")),
    }
    return render(request, "annotation/contents.html", context)
