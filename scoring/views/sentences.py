from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import ngettext

from annotation.models import Study
from annotation.views.access import study_page
from scoring.judge import resplitting
from summarization.common.access import RESEARCH
from summarization.common.web import paginate, refusals_as_messages


@study_page(RESEARCH)
def split_again(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        with refusals_as_messages(request):
            if count := resplitting.split_again(study, request.user):
                done = ngettext("{count:,} summary was split again.", "{count:,} summaries were split again.", count)
                messages.success(request, done.format(count=count))
            return redirect("results", study.slug)
    splits = resplitting.new_splits(study)
    others = resplitting.studies_holding(splits).exclude(pk=study.pk)
    context = {"study": study, "page": paginate(request, splits), "is_shared": others.exists()}
    return render(request, "scoring/split_again.html", context)
