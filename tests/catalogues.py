"""Bringing the catalogues in `plothole/locale` up to the code. `make messages` runs this."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
_NOT_INTERFACE = [".*", "node_modules", "dist", "tests", "benchmarks", "docs", "prompts"]


def update_catalogues(root=ROOT):
    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(root), "DJANGO_SETTINGS_MODULE": "plothole.settings"}
        subprocess.run([sys.executable, "-m", "django", *arguments, "-v0"], cwd=root, env=environment, check=True)

    ignored = [f"--ignore={pattern}" for pattern in _NOT_INTERFACE]
    for domain, extensions in (("django", "py,html"), ("djangojs", "js")):
        run(
            "makemessages",
            "--all",
            "-d",
            domain,
            "-e",
            extensions,
            "--no-location",
            "--no-obsolete",
            "--no-wrap",
            *ignored,
        )
    run("compilemessages", *ignored)


if __name__ == "__main__":
    update_catalogues()
