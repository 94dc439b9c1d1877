import argparse
import os
import subprocess
import sys
import tempfile

from tests.prepare import REAL_DATA, TOKENIZER_DIR

NAMES = (
    "generation",
    "coverage",
    "planning",
    "drawing",
    "sources",
    "results",
    "exchange",
    "serving",
    "crowding",
    "crowd",
    "keystrokes",
    "importing",
    "large_changes",
    "adding_summaries",
    "large_results",
    "offline_site",
    "fitting",
    "simulations",
)

parser = argparse.ArgumentParser(prog="make bench ARGS=")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)} (default: all)")
parser.add_argument("--peers", action="store_true", help="install Potato and Label Studio, and measure them too")
arguments = parser.parse_args()
if not REAL_DATA.is_dir():
    print("Skipped: the benchmarks need the real books and the BooookScore release in REAL_DATA_DIR.")
    sys.exit()
for name in arguments.names or NAMES:
    print(f"\n## {name}\n\n| Measure | Plothole | Held against | Ratio |\n|---|---|---|---|", flush=True)
    # A process and a database for each, so that none inherits another's memory or rows.
    with tempfile.TemporaryDirectory(prefix="plothole-bench-") as home:
        environment = {"PLOTHOLE_HOME": home, "PLOTHOLE_TOKENIZER_DIR": str(TOKENIZER_DIR), "DATABASE_URL": ""}
        environment |= {"DJANGO_SETTINGS_MODULE": "plothole.settings", "PLOTHOLE_LOG_LEVEL": "WARNING"}
        environment["PYTHONDONTWRITEBYTECODE"] = ""  # an installed program has its bytecode, as the peers do
        start = f"from benchmarks.common import run; run({name!r}, peers={arguments.peers})"
        subprocess.run([sys.executable, "-c", start], env=os.environ | environment, check=True)
