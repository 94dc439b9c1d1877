"""Starting a revision, and its blind comparison."""

from django.contrib import messages
from django.db import transaction
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from annotation.models import Study
from annotation.views.access import study_page
from scoring.models import Revision
from scoring.revision.comparing import start_comparison
from scoring.revision.forms import RevisionForm
from scoring.revision.starting import plan_revision
from summarization.common.access import MANAGE, RESEARCH
from summarization.common.web import posted, refusals_as_messages, refusals_on, render_form
from summarization.models import Provider
from summarization.tasks import enqueue


@study_page(RESEARCH)
def revise(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    judge = get_object_or_404(study.judges, pk=pk)
    form = RevisionForm(judge, posted(request))
    context = {"study": study, "rater": judge, "form": form, "has_models": Provider.objects.exists()}
    if form.is_valid():
        with refusals_on(form):
            plan = plan_revision(form.order())
            if "start" in request.POST:
                with transaction.atomic():
                    run = plan.prepare()
                    enqueue(run)
                for note in plan.notes:
                    messages.warning(request, note)
                return redirect(run)
            context |= {"estimates": [(plan.system.name, plan.estimate)], "notes": plan.notes}
    return render(request, "scoring/revise.html", context)


@study_page(MANAGE)
def compare(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """It opens as a page too, for an admin who is no researcher and was sent the link."""
    revision = get_object_or_404(Revision, pk=pk, study=study)
    if request.method != "POST":
        names = {"original": revision.original.system, "revised": revision.system, "study": study}
        intro = _("Annotators in {study} will compare {revised} with {original}, with a task for each book.").format(
            **names
        )
        return render_form(request, Form(), _("Blind comparison"), _("Start a blind comparison"), intro=intro)
    with refusals_as_messages(request):
        messages.success(request, " ".join(start_comparison(revision, study, request.user)))
    return redirect(study)
