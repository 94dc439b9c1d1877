"""Keeping text from running as a formula when a CSV is opened in a spreadsheet."""

import re

# Apostrophes that are already there count too, so that `unguard` can undo exactly what `guard` did.
_RISKY = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def guard(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _RISKY.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell
