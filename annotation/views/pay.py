"""Time and pay."""

import re
from decimal import Decimal

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Max, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.assignment import progress, reminders
from annotation.assignment.forms import ReminderForm
from annotation.assignment.pace import pace_of
from annotation.crowd import pay
from annotation.crowd.forms import PayForm
from annotation.models import Payment, Study
from annotation.views.access import study_page
from summarization.common.access import MANAGE
from summarization.common.web import chosen_ids, refusals_as_messages


@study_page(MANAGE)
def time_and_pay(request: HttpRequest, study: Study) -> HttpResponse:
    form = PayForm(request.POST if "save" in request.POST else None, instance=Study.objects.get(pk=study.pk))
    if form.is_valid():
        changed = [name for name in form.changed_data if name != "reprices"]
        pay.change_pay(form.instance, changed, request.user, reprices=form.cleaned_data.get("reprices", False))
        messages.success(request, _("Saved."))
        return redirect("study-pay", study.slug)
    usual = reminders.usual_reminder(study, request.build_absolute_uri(reverse("tasks")))
    reminder = ReminderForm(request.POST if "remind" in request.POST else None, initial={"text": usual})
    if reminder.is_valid() and settings.MAIL_URL:
        reached, missed = reminders.send_reminder(study, reminder.cleaned_data["text"], request.user)
        messages.success(request, _("Reminders sent: {count}.").format(count=len(reached)))
        if missed:
            names = ", ".join(rater.real_name for rater in missed)
            messages.warning(
                request, _("These people have no email address, or the email failed: {names}.").format(names=names)
            )
        return redirect("study-pay", study.slug)
    payments = Payment.objects.filter(rater__study=study).values("paid_at")
    accounts = pay.accounts_of(study)
    context = {
        "study": study,
        "form": form,
        "pace": pace_of(study, progress.totals_by_kind(study)),
        "reminder": reminder,
        "to_remind": reminders.people_to_remind(study),
        "can_mail": bool(settings.MAIL_URL),
        "accounts": accounts,
        "totals": pay.totals_of(accounts),
        "has_codes_waiting": any(account.has_code_waiting and account.forgoes_reward for account in accounts),
        "has_pay": study.pay_rate is not None or any(account.earned or account.paid for account in accounts),
        "payments": payments.annotate(people=Count("pk"), total=Sum("amount"), last=Max("pk")).order_by("-paid_at"),
    }
    return render(request, "annotation/pay.html", context)


@study_page(MANAGE)
@never_cache
@require_POST
def payment(request: HttpRequest, study: Study) -> HttpResponse:
    """First the amounts and bonus lines of the ticked people. Then those very amounts are marked as paid."""
    if undone := chosen_ids(request, "undo"):
        pay.unmark_paid(study, undone[0], request.user)
    elif amounts := _amounts(request):
        with refusals_as_messages(request):
            last_seen = max(chosen_ids(request, "last_seen"), default=0)
            if overpaid := pay.mark_paid(study, amounts, last_seen, request.user):
                warning = _(
                    "These people are now owed less than the page showed, for instance because they have finished "
                    "and get the reward: {names}. If you have not yet paid them, undo this below."
                )
                messages.warning(request, warning.format(names=", ".join(rater.real_name for rater in overpaid)))
            messages.success(request, _("People marked as paid: {count}.").format(count=len(amounts)))
    else:
        last_seen = Payment.objects.aggregate(last=Max("pk", default=0))["last"]
        ticked = set(chosen_ids(request, "rater"))
        accounts = [account for account in pay.accounts_of(study) if account.rater.pk in ticked and account.owed]
        if accounts:
            context = {
                "study": study,
                "accounts": accounts,
                "blocks": pay.bonus_lines(accounts),
                "leavers": [account for account in accounts if account.forgoes_reward],
                "last_seen": last_seen,
            }
            return render(request, "annotation/payment.html", context | {"total": sum(one.owed for one in accounts)})
        messages.warning(request, _("Select people who are owed something."))
    return redirect("study-pay", study.slug)


def _amounts(request: HttpRequest) -> dict[int, Decimal]:
    matches = (re.fullmatch(r"(\d{1,9}):(\d{1,10}\.\d\d)", value) for value in request.POST.getlist("amount"))
    return {int(match[1]): Decimal(match[2]) for match in matches if match}
