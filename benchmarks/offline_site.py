"""`export all` beside the release, with the site that the release lacks apart; and the size of that site."""

import io
import time
import zipfile
from tempfile import TemporaryFile

from django.core.management import call_command

from annotation.models import Study
from benchmarks.common import RELEASE, seconds
from benchmarks.live_study import LARGE, USUAL, make_live_study
from benchmarks.release import Figures, beside_release
from plothole.exchange.exports import export
from plothole.exchange.exports.bundle import stream_bundle
from plothole.exchange.exports.selection import Selection

MEGABYTE = 1_000_000


def main() -> None:
    for measure in (of_booookscore, of_usual_study, of_large_study):
        beside_release(measure)


def of_booookscore() -> Figures:
    call_command("import_booookscore", RELEASE, study="paper", stdout=io.StringIO(), stderr=io.StringIO())
    return _measure("BooookScore's data", Study.objects.get(slug="paper"))


def of_usual_study() -> Figures:
    return _measure("The usual study", make_live_study(USUAL))


def of_large_study() -> Figures:
    return _measure("The large study", make_live_study(LARGE))


def _measure(label: str, study: Study) -> Figures:
    # Tokens and trigrams are counted once in a study's life, by whatever first needs them.
    counting = seconds(lambda: export(io.BytesIO(), "summaries", "csv", Selection(study), None))
    arrivals = []  # how much has come, and when
    with TemporaryFile() as out:
        began = time.perf_counter()
        for piece in stream_bundle(Selection(study)):
            out.write(piece)
            arrivals.append((out.tell(), time.perf_counter() - began))
        members = zipfile.ZipFile(out).infolist()

    site = [member for member in members if _is_site(member)]
    rest = [member for member in members if not _is_site(member)]
    size, total = arrivals[-1]
    # The zip streams a file at a time, and the site comes last.
    start_of_site = site[0].header_offset if site else size
    without_site = max(moment for arrived, moment in arrivals if arrived <= start_of_site)
    figures = {
        f"{label}: the zip, apart from the site": without_site,
        "Its first bytes": arrivals[0][1],
        "The first export of the summaries, which counts their tokens": counting,
        **_sizes("The zip apart from the site", rest),
    }
    if site:
        figures |= {"The site and the figures": total - without_site, **_sizes("The site", site)}
        figures["In the whole zip [files]"] = len(members)
    return figures


def _sizes(what: str, members: list[zipfile.ZipInfo]) -> Figures:
    return {
        f"{what}, unpacked [MB]": sum(member.file_size for member in members) / MEGABYTE,
        f"{what}, zipped [MB]": sum(member.compress_size for member in members) / MEGABYTE,
    }


def _is_site(member: zipfile.ZipInfo) -> bool:
    return member.filename.startswith(("site/", "figures/"))
