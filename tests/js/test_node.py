"""The scripts' unit tests, run by Node's own runner."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.once
PASSED_TEST = re.compile(r"^ok \d+ - (.+)$", re.MULTILINE)


def test_the_scripts_pass_their_unit_tests():
    if not shutil.which("node"):
        pytest.skip("Node is not installed.")
    files = sorted(Path(__file__).parent.glob("*.test.js"))
    assert files

    command = ["node", "--test", "--test-reporter=tap", *files]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr

    passed = PASSED_TEST.findall(result.stdout)
    assert passed, result.stdout
    for name in passed:
        # Node reports a file with no tests as one test that passed, and a skipped test as passed too.
        assert not name.endswith(".test.js"), f"{name} has no tests."
        assert "# SKIP" not in name
