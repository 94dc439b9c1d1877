"""What a run's page and the commands say of a run, besides its results."""

from django.utils.translation import gettext as _

from summarization.models import Run
from summarization.runs.profiles import temperature_sent
from summarization.runs.rounds import Rounds


def batch_notices(run: Run) -> list[str]:
    notices = [] if run.status == Run.Status.DONE else Rounds(**run.batching or {}).notices
    if not run.is_active and (files := run.files.filter(batch=None)):
        notice = _("These files hold books or replies, and are not yet deleted at the provider: {names}.")
        notices = [*notices, notice.format(names=", ".join(map(str, files)))]
    return notices


def temperature_notice(runs: list[Run]) -> str:
    sent = temperature_sent(runs)
    if sent == 0:
        return _("The server refused the temperature, so none was sent.")
    return _("The server refused the temperature, so some calls went without it.") if sent < 1 else ""
