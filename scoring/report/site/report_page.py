"""The report's methods and results as a page, since a browser shows `report.md` as raw text or not at all."""

from collections.abc import Iterator, Sequence
from typing import Any, assert_never

from scoring.report.writing import AboutTable, BibTeX, Block, Heading, Paragraph, Verbatim, number_tables
from scoring.results.figure import Figure


def report_parts(body: Sequence[Block]) -> Iterator[dict[str, Any]]:
    """For the template. The first block is the study's name, which the page has already."""
    numbers = number_tables(body)
    for block in body[1:]:
        if isinstance(block, Heading):
            yield {"heading": block.text}
        elif isinstance(block, Paragraph):
            yield {"title": block.title, "text": block.text}
        elif isinstance(block, AboutTable):
            yield {"text": f"Table {numbers[id(block.table)]} {block.text}"}
        elif isinstance(block, Figure):
            heads, *rows = block.for_print()
            table = {"title": block.title, "heads": heads, "body": [(cells, "") for cells in rows]}
            title = f"Table {numbers[id(block)]}: {block.title}"
            yield {"title": title, "text": f"{block.basis} {block.reading}", "table": table}
        elif isinstance(block, Verbatim | BibTeX):
            yield {"verbatim": block.text}
        elif isinstance(block, str):
            yield {"text": block}
        else:
            assert_never(block)  # a template would print its repr
