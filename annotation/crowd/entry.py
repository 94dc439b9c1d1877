"""A study's entry link and consent, and entering by them."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth import get_user_model
from django.contrib.auth.hashers import make_password
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.assignment.drawing import has_work
from annotation.crowd.ids import is_prolific_id, spellings_of
from annotation.crowd.shares import summaries_in_a_book, tasks_asked, tasks_per_worker
from annotation.models import Crowd, Rater, Study, Task, Worker
from annotation.models.crowds import new_token
from annotation.models.events import log
from annotation.studies.practice import hand_out_practice
from summarization.common.access import Person
from summarization.errors import Refused

THROTTLE_WINDOW = timedelta(minutes=10)
REPEAT_WINDOW = timedelta(minutes=10)
FIRST_CONSENT = gettext_noop("""\
You will read texts that a computer wrote, and mark problems in them.

We store the id that you came with, what you mark and write, and how long you work. What you mark and write may be \
published for research, under a number and without your id.

Taking part is your own choice, and you can stop at any time.""")
_SETTING_NAMES = {
    "consent_text": gettext_noop("consent text"),
    "questions": gettext_noop("questions"),
    "tasks_each": gettext_noop("tasks each"),
    "if_short": gettext_noop("what happens if the pool runs out"),
    "most_workers": gettext_noop("most workers"),
    "most_per_address": gettext_noop("most per address"),
    "finished_code": gettext_noop("finished code"),
    "screened_out_code": gettext_noop("screened out code"),
    "no_consent_code": gettext_noop("no consent code"),
    "reward": gettext_noop("reward"),
}


@dataclass(frozen=True)
class Arrival:
    outside_id: str
    is_from_prolific: bool
    consent_version: int
    answers: dict[str, str]
    address: str
    submission: str
    prolific_study: str = ""


def open_entry(study: Study, actor: Person | None) -> Crowd:
    """Make the link, or switch the same one on again."""
    with study.locked():
        crowd, is_new = Crowd.objects.get_or_create(study=study)
        if is_new:
            set_consent(crowd, _(FIRST_CONSENT))
        if is_new or not crowd.is_on:
            crowd.is_on = True
            crowd.save(update_fields=["is_on"])
            log(study, actor, gettext_noop("opened entry"), "")
    return crowd


def close_entry(study: Study, actor: Person | None) -> None:
    """Those who have entered can finish."""
    if Crowd.objects.filter(study=study, is_on=True).update(is_on=False):
        log(study, actor, gettext_noop("closed entry"), "")


def replace_link(study: Study, actor: Person | None) -> None:
    if Crowd.objects.filter(study=study).update(token=new_token()):
        log(study, actor, gettext_noop("replaced entry"), "")


def save_crowd(crowd: Crowd, consent_text: str, changed: list[str], actor: Person | None) -> None:
    with crowd.study.locked():
        crowd.save(update_fields=[field for field in changed if field != "consent_text"])
        crowd.workers.filter(reward=0).update(reward=crowd.reward)  # they came before it was entered here
        set_consent(crowd, consent_text)
        if changed:
            names = ", ".join(_(_SETTING_NAMES[field]) for field in changed)
            log(crowd.study, actor, gettext_noop("changed"), names)


def set_consent(crowd: Crowd, text: str) -> None:
    latest = crowd.consents.order_by("version").last()
    if latest is None or latest.text != text:
        crowd.consents.create(version=latest.version + 1 if latest else 1, text=text)


def why_no_entry(crowd: Crowd) -> str:
    return _why_shut(crowd) or ("" if has_work(crowd.study) else _("This study has no task available now."))


def what_is_missing(study: Study) -> list[str]:
    """Before anyone can enter."""
    missing = []
    if not study.pooled_kinds:
        missing.append(_("Workers draw their tasks from a pool. Under Assign, select “Keep these tasks in a pool”."))
    if study.status != Study.Status.OPEN:
        missing.append(_("The study is not open."))
    return missing


def on_short_shares(crowd: Crowd) -> list[str]:
    """For the admin, beforehand: who will get another number of tasks than the link says."""
    study, each = crowd.study, crowd.tasks_each
    notes = []
    if each > 1:
        note = _("When the pool runs low, the last workers may get fewer than {each} tasks.")
        notes.append(f"{note.format(each=each)} {crowd.get_if_short_display()}.")
    tasks = tasks_per_worker(crowd, Task.Kind.ANNOTATE)
    if Task.Kind.ANNOTATE in study.pooled_kinds and tasks != each:
        note = _("A worker gets all {systems} summaries of a book, and so will finish after {tasks} tasks, not {each}.")
        notes.append(note.format(systems=summaries_in_a_book(study), tasks=tasks, each=each))
    return notes


def enter(crowd: Crowd, arrival: Arrival) -> Worker:
    """The same submission again, after a double click or a lost reply, gets the same worker."""
    study = crowd.study
    address = salted_hmac("plothole.address", arrival.address, algorithm="sha256").hexdigest()
    refusal = why_no_entry(crowd)  # entering takes no task, so the pool needs no second look under the lock
    tasks_wanted = tasks_asked(crowd)
    with study.locked():
        now = timezone.now()
        same_id = crowd.workers.filter(outside_id__in=spellings_of(arrival.outside_id))
        if repeated := same_id.filter(entered_by=arrival.submission, consented_at__gt=now - REPEAT_WINDOW).first():
            return repeated
        if same_id.exists():
            raise Refused(_("This id has entered already. If that was you, use your return code below."))
        if reason := refusal or _why_shut(crowd):
            raise Refused(reason)
        from_the_same_address = crowd.workers.filter(address=address, consented_at__gt=now - THROTTLE_WINDOW)
        if from_the_same_address.count() >= crowd.most_per_address:
            raise Refused(_("Too many people have entered from your network just now. Try again in ten minutes."))
        consent = crowd.consent
        if consent.version != arrival.consent_version:
            raise Refused(_("The text above has just changed. Please read it again."))
        rater = _add_rater(study)
        worker = crowd.workers.create(
            rater=rater,
            outside_id=arrival.outside_id,
            is_from_prolific=arrival.is_from_prolific or is_prolific_id(arrival.outside_id),
            prolific_study=arrival.prolific_study,
            consent=consent,
            tasks_wanted=tasks_wanted,
            if_short=crowd.if_short,
            reward=crowd.reward,
            answers=arrival.answers,
            entered_by=arrival.submission,
            address=address,
        )
        hand_out_practice(study, rater)
    return worker


def _why_shut(crowd: Crowd) -> str:
    if not crowd.is_on or crowd.study.status != Study.Status.OPEN:
        return _("This study is not accepting new workers now.")
    return _("This study is full.") if crowd.workers.count() >= crowd.most_workers else ""


def _add_rater(study: Study) -> Rater:
    """With an account that has no password, and bears their pseudonym."""
    account = {"username": f"worker-{secrets.token_hex(8)}", "password": make_password(None)}
    user = get_user_model().objects.create(is_annotator=True, is_worker=True, **account)
    rater = study.rater_for(user)
    rater.is_member = True
    rater.save(update_fields=["is_member"])
    user.name = rater.name
    user.save(update_fields=["name"])
    return rater
