"""What work costs, what each person has earned, and what they are still owed. Plothole itself pays nobody."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from django.db.models import Count, Max, Q, Sum
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.assignment.pace import own_minutes, usual_minutes
from annotation.models import Payment, Rater, Study, Task, Worker
from annotation.models.events import log
from annotation.models.tasks import task_is_done
from annotation.planning.loading import assignable
from summarization.common.access import Person
from summarization.common.database import in_batches
from summarization.errors import Refused

BONUS_LINES_AT_ONCE = 200  # Prolific takes no more
NOTHING = Decimal("0.00")


class Cost(NamedTuple):
    amount: Decimal
    minutes: float | None = None  # for each task, where pay is by the hour
    is_own_pace: bool = False


@dataclass
class Account:
    rater: Rater
    worker: Worker | None
    tasks: int  # done, whether or not they count: late work was done in good faith
    excluded: int
    seconds: int
    paid: Decimal  # with a finished worker's reward

    @property
    def hours(self) -> float:
        return self.seconds / 3600

    @property
    def earned(self) -> Decimal:
        study = self.rater.study
        units = Decimal(self.seconds) / 3600 if study.pay_unit == Study.PayUnit.HOUR else self.tasks
        return _in_cents((study.pay_rate or NOTHING) * units)

    @property
    def owed(self) -> Decimal:
        return max(NOTHING, self.earned - self.paid - self.held_back)

    @property
    def held_back(self) -> Decimal:
        """The reward of a worker who may yet collect it."""
        return self.worker.crowd.reward if self.worker and not self.worker.outcome else NOTHING

    @property
    def hourly(self) -> Decimal | None:
        """Once they have what they are owed."""
        return _in_cents((self.paid + self.held_back + self.owed) * 3600 / self.seconds) if self.seconds else None

    @property
    def is_usually_paid(self) -> bool:
        """A worker's reward is unknown until they finish, and excluded work is for the admin to weigh."""
        has_finished = self.worker is None or self.worker.outcome == Worker.Outcome.FINISHED
        return has_finished and not self.excluded


def expected_cost(study: Study, kind: str, tasks: int) -> Cost | None:
    if study.pay_rate is None:
        return None
    if study.pay_unit == Study.PayUnit.TASK:
        return Cost(study.pay_rate * tasks)
    own = own_minutes(study, kind)
    minutes = own or usual_minutes(assignable(study))
    return Cost(_in_cents(study.pay_rate * tasks * Decimal(minutes) / 60), minutes, own is not None)


def accounts_of(study: Study) -> list[Account]:
    """Of everyone who has opened a task."""
    is_done = Q(purpose=Task.Purpose.WORK) & task_is_done()
    opened = study.tasks.filter(rater__user__isnull=False).exclude(status=Task.Status.ASSIGNED)
    by_rater = opened.exclude(purpose=Task.Purpose.REFERENCE).values_list("rater")
    rows = by_rater.annotate(
        tasks=Count("pk", filter=is_done),
        excluded=Count("pk", filter=is_done & Q(exclusion__in=Task.BY_AN_ADMIN)),
        seconds=Sum("active_seconds"),
        last_active=Max("touched_at"),
    )
    raters = {rater.pk: rater for rater in study.raters.select_related("user", "worker__crowd")}
    payments = dict(Payment.objects.filter(rater__study=study).values_list("rater").annotate(Sum("amount")))
    accounts = []
    for pk, tasks, excluded, seconds, last_active in rows.order_by("rater"):
        worker = getattr(raters[pk], "worker", None)
        paid = payments.get(pk, NOTHING)
        if worker and last_active:  # their own browser reports the time, which cannot be more than has passed
            seconds = min(seconds, max(0, round((last_active - worker.consented_at).total_seconds())))
        if worker:
            paid += worker.reward
        accounts.append(Account(raters[pk], worker, tasks, excluded, seconds, _in_cents(paid)))
    return accounts


def bonus_lines(accounts: list[Account]) -> list[str]:
    """Blocks of `id,amount`, each as long as Prolific takes at once."""
    lines = [f"{one.worker.outside_id},{one.owed}" for one in accounts if one.worker and one.worker.is_from_prolific]
    return ["\n".join(block) for block in in_batches(lines, BONUS_LINES_AT_ONCE)]


def mark_paid(study: Study, amounts: Mapping[int, Decimal], last_seen: int, actor: Person | None) -> None:
    """`amounts` are by rater, as they were shown. `last_seen` is the latest payment that was known by then."""
    with study.locked():
        raters = list(study.raters.filter(pk__in=amounts))
        if Payment.objects.filter(rater__in=raters, pk__gt=last_seen).exists():
            raise Refused(_("Some of these people have been marked as paid since. Nothing changed: look again."))
        now = timezone.now()
        Payment.objects.bulk_create(Payment(rater=rater, amount=amounts[rater.pk], paid_at=now) for rater in raters)
        detail = ngettext("{count:,} payment, {total} in all", "{count:,} payments, {total} in all", len(raters))
        log(study, actor, gettext_noop("marked as paid"), detail.format(count=len(raters), total=sum(amounts.values())))


def unmark_paid(study: Study, payment_id: int, actor: Person | None) -> None:
    """That payment, and those that were marked with it."""
    payments = Payment.objects.filter(rater__study=study)
    with study.locked():
        count, _by_model = payments.filter(paid_at__in=payments.filter(pk=payment_id).values("paid_at")).delete()
        if count:
            detail = ngettext("{count:,} payment", "{count:,} payments", count).format(count=count)
            log(study, actor, gettext_noop("unmarked as paid"), detail)


def _in_cents(amount: Decimal) -> Decimal:
    return amount.quantize(NOTHING, ROUND_HALF_UP)
