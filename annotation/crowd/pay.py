"""What work costs, what each person has earned, and what they are still owed. Plothole itself pays nobody."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from django.db.models import Count, Max, Q, Sum
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.assignment.pace import own_minutes, usual_minutes
from annotation.crowd.ids import bare_id, is_prolific_id
from annotation.crowd.shares import places_for
from annotation.crowd.workers import at_work, update_outcome
from annotation.models import Crowd, Payment, Rater, Study, Task, Worker
from annotation.models.events import log
from annotation.models.tasks import task_is_done
from annotation.planning.loading import assignable
from annotation.studies.setup import save_settings
from summarization.common.access import Person
from summarization.common.database import in_batches
from summarization.errors import Refused

BONUS_LINES_AT_ONCE = 200  # Prolific takes no more
NOTHING = Decimal("0.00")


class Cost(NamedTuple):
    amount: Decimal
    minutes: float | None = None  # for each task, where pay is by the hour
    is_own_pace: bool = False
    workers: int = 0  # whose rewards make up the amount


@dataclass
class Account:
    rater: Rater
    worker: Worker | None
    tasks: int = 0  # done, whether or not they count: late work was done in good faith
    excluded: int = 0
    seconds: int = 0
    earned: Decimal = NOTHING
    paid: Decimal = NOTHING  # with a finished worker's reward
    is_at_work: bool = False  # a worker who may be about to finish
    has_code_waiting: bool = False  # a worker who has done all their tasks, but has not asked for the code

    @property
    def hours(self) -> float:
        return self.seconds / 3600

    @property
    def owed(self) -> Decimal:
        """For a worker who has not finished, it is what they are owed if they do not."""
        return max(NOTHING, self.earned - self.paid)

    @property
    def hourly(self) -> Decimal | None:
        """Once they have what they are owed."""
        return _in_cents((self.paid + self.owed) * 3600 / self.seconds) if self.seconds else None

    @property
    def forgoes_reward(self) -> bool:
        """If they are paid now. Otherwise the bonus and the reward would pay for the same work."""
        return self.worker is not None and bool(self.worker.reward) and not self.worker.has_finished

    @property
    def is_usually_paid(self) -> bool:
        """Prolific pays those who were screened out, and excluded work is for the admin to weigh."""
        has_other_code = self.worker is not None and self.worker.code and not self.worker.has_finished
        has_reward_waiting = self.has_code_waiting and self.forgoes_reward
        return not (self.is_at_work or has_other_code or has_reward_waiting or self.excluded)


class Totals(NamedTuple):
    tasks: int
    hours: float
    earned: Decimal
    paid: Decimal
    owed: Decimal


class Work(NamedTuple):
    """One person's, at one rate."""

    rate: Decimal | None
    unit: str
    tasks: int
    excluded: int
    seconds: int
    last_active: datetime | None


class BonusBlock(NamedTuple):
    prolific_study: str
    lines: str


def expected_cost(study: Study, kind: str, tasks: int, *, is_for_workers: bool) -> Cost | None:
    """A worker gets the reward or what they earn at the pay rate, whichever is more."""
    at_the_rate = _cost_at_the_rate(study, kind, tasks)
    crowd = Crowd.objects.filter(study=study, is_on=True, reward__gt=0).first()
    if crowd is None or not is_for_workers:
        return at_the_rate
    crowd.study = study  # a previewed plan may have changed its grouping
    places = places_for(crowd, kind, tasks)
    if at_the_rate and at_the_rate.amount >= places.rewards:
        return at_the_rate
    return Cost(places.rewards, workers=places.workers)


def _cost_at_the_rate(study: Study, kind: str, tasks: int) -> Cost | None:
    if study.pay_rate is None:
        return None
    if study.pay_unit == Study.PayUnit.TASK:
        return Cost(study.pay_rate * tasks)
    own = own_minutes(study, kind)
    minutes = own or usual_minutes(assignable(study))
    return Cost(_in_cents(study.pay_rate * tasks * Decimal(minutes) / 60), minutes, own is not None)


def change_pay(study: Study, changed: list[str], actor: Person | None, *, reprices: bool = False) -> None:
    """`study` has the new settings, unsaved. Past work keeps its rate, unless it `reprices`."""
    with study.locked():
        rate, unit = Study.objects.values_list("pay_rate", "pay_unit").get(pk=study.pk)
        if reprices:
            study.tasks.exclude(pay_rate=None).update(pay_rate=None, pay_unit="")
            log(study, actor, gettext_noop("changed"), _("the rate of past work"))
        elif rate is not None and {"pay_rate", "pay_unit"} & set(changed):
            begun = study.tasks.worked_on() | study.tasks.filter(active_seconds__gt=0)
            begun.filter(rater__user__isnull=False, pay_rate=None).update(pay_rate=rate, pay_unit=unit)
        if rate is not None and "pay_rate" in changed:
            log(study, actor, gettext_noop("changed"), _("The earlier pay rate was {rate}.").format(rate=rate))
        save_settings(study, changed, actor)


def accounts_of(study: Study) -> list[Account]:
    """Of everyone who has opened a task."""
    raters = {rater.pk: rater for rater in study.raters.select_related("user", "worker")}
    payments = dict(Payment.objects.filter(rater__study=study).values_list("rater").annotate(Sum("amount")))
    working = set(at_work(study).values_list("rater", flat=True))
    with_tasks_left = set(study.tasks.work().unfinished().values_list("rater", flat=True))
    accounts = []
    for pk, works in _work_by_rater(study).items():
        account = _account_for(raters[pk], works)
        account.paid = _in_cents(account.paid + payments.get(pk, NOTHING))
        account.is_at_work = pk in working
        worker = account.worker
        if worker and not worker.outcome and pk not in with_tasks_left:
            account.has_code_waiting = account.tasks >= worker.tasks_wanted
        accounts.append(account)
    return accounts


def totals_of(accounts: list[Account]) -> Totals:
    return Totals(
        tasks=sum(account.tasks for account in accounts),
        hours=sum(account.hours for account in accounts),
        earned=sum((account.earned for account in accounts), NOTHING),
        paid=sum((account.paid for account in accounts), NOTHING),
        owed=sum((account.owed for account in accounts), NOTHING),
    )


def _work_by_rater(study: Study) -> dict[int, list[Work]]:
    is_done = Q(purpose=Task.Purpose.WORK) & task_is_done()
    opened = study.tasks.filter(rater__user__isnull=False).exclude(status=Task.Status.ASSIGNED)
    by_rate = opened.exclude(purpose=Task.Purpose.REFERENCE).values_list("rater", "pay_rate", "pay_unit")
    rows = by_rate.annotate(
        tasks=Count("pk", filter=is_done),
        excluded=Count("pk", filter=is_done & Q(exclusion__in=Task.BY_AN_ADMIN)),
        seconds=Sum("active_seconds"),
        last_active=Max("touched_at"),
    )
    works = defaultdict(list)
    for rater, rate, unit, *figures in rows.order_by("rater"):
        if rate is None:
            rate, unit = study.pay_rate, study.pay_unit
        works[rater].append(Work(rate, unit, *figures))
    return works


def _account_for(rater: Rater, works: list[Work]) -> Account:
    worker: Worker | None = getattr(rater, "worker", None)
    reported = sum(work.seconds for work in works)
    account = Account(rater, worker, seconds=reported)
    if worker:
        last_active = max((work.last_active for work in works if work.last_active), default=None)
        account.seconds = worker.believable_seconds(reported, last_active)
        account.paid = worker.reward if worker.has_finished else NOTHING

    earned = NOTHING
    for work in works:
        account.tasks += work.tasks
        account.excluded += work.excluded
        if work.rate is not None and work.unit == Study.PayUnit.TASK:
            earned += work.rate * work.tasks
        elif work.rate is not None and work.seconds:
            # Time that is not believed comes off each rate in proportion.
            earned += work.rate * Decimal(work.seconds) * account.seconds / reported / 3600
        elif work.rate is None and worker:  # the reward is all that was promised
            earned += worker.reward * min(work.tasks, worker.tasks_wanted) / worker.tasks_wanted
    account.earned = _in_cents(earned)
    return account


def bonus_lines(accounts: list[Account]) -> list[BonusBlock]:
    """`id,amount`, for one Prolific study at a time, and no more lines than Prolific takes at once."""
    by_study = defaultdict(list)
    for account in accounts:
        worker = account.worker
        if worker and (worker.is_from_prolific or is_prolific_id(bare_id(worker.outside_id))):
            by_study[worker.prolific_study].append(f"{bare_id(worker.outside_id)},{account.owed}")
    blocks = []
    for prolific_study, lines in by_study.items():
        blocks += [BonusBlock(prolific_study, "\n".join(some)) for some in in_batches(lines, BONUS_LINES_AT_ONCE)]
    return blocks


def mark_paid(study: Study, amounts: Mapping[int, Decimal], last_seen: int, actor: Person | None) -> list[Rater]:
    """`amounts` are by rater, as they were shown. `last_seen` is the latest payment that was known by then.

    Returns those who are by now owed less, as a worker is who has finished after all.
    """
    with study.locked():
        raters = list(study.raters.filter(pk__in=amounts))
        if Payment.objects.filter(rater__in=raters, pk__gt=last_seen).exists():
            raise Refused(
                _("Some of these people were marked as paid meanwhile. Nothing changed. Check the amounts again.")
            )
        overpaid = [account.rater for account in accounts_of(study) if account.owed < amounts.get(account.rater.pk, 0)]
        now = timezone.now()
        workers = Worker.objects.filter(rater__in=raters).select_related("rater__study", "crowd")
        leavers = {worker.rater_id: worker for worker in workers if not worker.has_finished}
        Payment.objects.bulk_create(
            Payment(rater=rater, amount=amounts[rater.pk], paid_at=now, replaces_reward=rater.pk in leavers)
            for rater in raters
        )
        for worker in leavers.values():
            update_outcome(worker)
        detail = ngettext("{count:,} payment, {total} in all", "{count:,} payments, {total} in all", len(raters))
        log(study, actor, gettext_noop("marked as paid"), detail.format(count=len(raters), total=sum(amounts.values())))
    return overpaid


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
