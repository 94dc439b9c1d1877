"""What a run's page and the commands say of a run, besides its results."""

from django.utils.translation import gettext as _

from summarization.models import Run
from summarization.runs.profiles import temperature_sent
from summarization.runs.rounds import Rounds


def batch_notices(run: Run) -> list[str]:
    rounds = Rounds(**run.batching or {})
    notices = list(rounds.notices)
    if rounds.files and not run.is_active:
        notice = _("These files could not be deleted at the provider, and hold books or replies: {names}.")
        notices.append(notice.format(names=", ".join(rounds.files)))
    return notices


def temperature_notice(runs: list[Run]) -> str:
    sent = temperature_sent(runs)
    if sent == 0:
        return _("The server refused the temperature, so none was sent.")
    return _("The server refused the temperature, so some calls went without it.") if sent < 1 else ""
