"""The size and time of the zip's site and figures, for the release and for the large study."""

import io
import time
import zipfile
from collections import Counter

from django.core.management import call_command

from annotation.models import Study
from benchmarks.common import RELEASE, report
from benchmarks.large_results import make_large_study
from plothole.exchange.exports.bundle import stream_bundle
from plothole.exchange.exports.selection import Selection
from scoring.analysis.measures import measure
from summarization.text.archives import MAX_MEMBERS

MEGABYTE = 1_000_000
REST = "the rest of the zip"


def main() -> None:
    call_command("import_booookscore", RELEASE, study="paper", stdout=io.StringIO(), stderr=io.StringIO())
    _measure("The release", Study.objects.get(slug="paper"))
    _measure("The large study", make_large_study())


def _measure(label: str, study: Study) -> None:
    measure(study.summaries)  # once in a study's life, so it is not timed
    out = io.BytesIO()
    began = time.perf_counter()
    arrivals = []
    for piece in stream_bundle(Selection(study)):
        out.write(piece)
        arrivals.append((out.tell(), time.perf_counter() - began))

    members = zipfile.ZipFile(out).infolist()
    unpacked, zipped = Counter[bool](), Counter[bool]()
    for member in members:
        unpacked[_is_site(member)] += member.file_size / MEGABYTE
        zipped[_is_site(member)] += member.compress_size / MEGABYTE
    # The zip streams a file at a time, and the site comes last.
    start_of_site = min(member.header_offset for member in members if _is_site(member))
    rest = max(moment for size, moment in arrivals if size <= start_of_site)
    total = arrivals[-1][1]

    report(f"{label}: the site and figures, unpacked", unpacked[True], "MB", REST, unpacked[False])
    report("Zipped", zipped[True], "MB", REST, zipped[False])
    report("Time", total - rest, "s", REST, rest)
    report("Files in the zip", len(members), "files", "what an import takes", MAX_MEMBERS)


def _is_site(member: zipfile.ZipInfo) -> bool:
    return member.filename.startswith(("site/", "figures/"))
