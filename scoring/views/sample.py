"""From a budget to a random sample. It stands under Assign, and lives here for the power analysis."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import escape
from django.utils.translation import gettext as _

from annotation.assignment import sample
from annotation.assignment.forms import SampleForm
from annotation.crowd.pay import expected_cost
from annotation.models import Study, Task
from annotation.views.access import study_page
from scoring.analysis.power import power_of, spread_of
from scoring.results.wording import reword
from scoring.stats.estimate import FEWEST_BOOKS
from summarization.common.access import MANAGE
from summarization.common.web import posted, refusals_as_messages, refusals_on


@study_page(MANAGE)
def random_sample(request: HttpRequest, study: Study) -> HttpResponse:
    if "discard" in request.POST:
        sample.discard_sample(study, request.user)
        messages.success(request, _("The sample is discarded. Plans, the pool and progress cover all books again."))
        return redirect("study-sample", study.slug)
    form = SampleForm(study, posted(request))
    _label_in_own_words(form, study)
    proposed = None
    if form.is_valid():
        if "draw" in request.POST:
            with refusals_as_messages(request):
                drawn = sample.draw_sample(study, form.request(), request.user, fingerprint=request.POST["draw"])
                done = _("Books in the sample: {count:,}. Now plan their annotation, unless you already use a pool.")
                messages.success(request, done.format(count=len(drawn.books)))
                return redirect("study-assign", study.slug)
        with refusals_on(form):
            proposed = sample.propose_sample(study, form.request())
    current = sample.current_sample(study)
    context: dict[str, object] = {
        "study": study,
        "form": form,
        "draws": study.sample_draws.prefetch_related("systems"),
        "passed_over": sample.books_passed_over(study),
        "fewest_books": FEWEST_BOOKS,
    }
    if shown := proposed or current:
        spread = spread_of(study)
        context |= {
            "sample": shown,
            "added": len(shown.books) - len(current.books) if current else 0,
            "is_proposed": current is None or shown.books != current.books,
            "spread": spread,
            "power": power_of(study, shown.books, spread),
            "cost": expected_cost(study, Task.Kind.ANNOTATE, shown.readings, is_for_workers=True),
            "taken_back": sample.left_outside(study, shown).count(),
        }
    return render(request, "scoring/sample.html", context)


def _label_in_own_words(form: SampleForm, study: Study) -> None:
    words = study.protocol.words
    for field in form.fields.values():
        field.label = reword(str(field.label), words)
        field.help_text = reword(str(field.help_text), words, escape)
    form.fields["unit"].widget.choices = [(unit, reword(str(label), words)) for unit, label in sample.Unit.choices]
