"""An id is no proof. Only the browser that entered it, or its return code, gets a worker's session."""

from django.contrib.auth import get_user_model
from django.db.models import F
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.crowd.ids import spellings_of
from annotation.models import Crowd, Worker
from annotation.models.events import log
from summarization.common.access import Person
from summarization.errors import Refused


def return_code(worker: Worker) -> str:
    """Derived, so that it can be shown again though it is stored nowhere."""
    user = get_user_model().objects.get(raters=worker.rater_id)
    digest = salted_hmac("plothole.return", f"{user.username} {user.sessions_ended}", algorithm="sha256").hexdigest()
    return "-".join(digest[start : start + 4] for start in (0, 4, 8, 12))


def find_returning(crowd: Crowd, outside_id: str, code: str) -> Worker:
    for worker in crowd.workers.filter(outside_id__in=spellings_of(outside_id)):
        if constant_time_compare(_bare(code), _bare(return_code(worker))):
            return worker
    raise Refused(_("That id and return code do not match. If you have lost the code, message the researcher."))


def renew_return_code(worker: Worker, actor: Person | None) -> None:
    """The old code and every session end, so whoever entered under someone else's id is out."""
    study = worker.crowd.study
    with study.locked():
        get_user_model().objects.filter(raters=worker.rater_id).update(sessions_ended=F("sessions_ended") + 1)
        Worker.objects.filter(pk=worker.pk).update(entered_by="")
        log(study, actor, gettext_noop("renewed a code"), worker.rater.name)


def _bare(code: str) -> str:
    return "".join(filter(str.isalnum, code.lower()))
