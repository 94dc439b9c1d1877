"""The report's blocks, and writing them as Markdown or LaTeX."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from scoring.results.figure import Figure, escape_latex, escape_markdown

_LATEX_KNOWS = set("“”‘’–—…€")  # beyond Latin-1
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{booktabs,float,graphicx,iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\usepackage{lmodern}\fi
\newsavebox{\tablebox}
\newcommand{\fitted}[1]{\sbox{\tablebox}{#1}%
  \ifdim\wd\tablebox>\linewidth\sbox{\tablebox}{\resizebox{\linewidth}{!}{\usebox{\tablebox}}}\fi
  \ifdim\dimexpr\ht\tablebox+\dp\tablebox>0.85\textheight\resizebox*{!}{0.85\textheight}{\usebox{\tablebox}}%
  \else\usebox{\tablebox}\fi}
\sloppy"""


class Heading(NamedTuple):
    text: str


class Verbatim(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    title: str  # it runs into the text
    text: str


class AboutTable(NamedTuple):
    """A paragraph that begins with the number of a table, which `text` goes on from."""

    table: Figure
    text: str


class BibTeX(NamedTuple):
    text: str  # never a user's, as it is not escaped


Block = str | Paragraph | AboutTable | Heading | Verbatim | BibTeX | Figure


def is_empty(block: Block) -> bool:
    if isinstance(block, Figure):
        return not block.rows
    text = block if isinstance(block, str) else block.text
    return not text.strip()


def as_markdown(blocks: Sequence[Block]) -> str:
    parts: list[str] = []
    numbers = number_tables(blocks)
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'##' if parts else '#'} {escape_markdown(block.text)}")
        elif isinstance(block, Paragraph):
            parts.append(f"**{escape_markdown(block.title)}.** {escape_markdown(block.text)}")
        elif isinstance(block, AboutTable):
            parts.append(f"Table {numbers[id(block.table)]} {escape_markdown(block.text)}")
        elif isinstance(block, Verbatim | BibTeX):
            parts.append("\n".join(f"    {line}".rstrip() for line in block.text.splitlines()))
        elif isinstance(block, Figure):
            caption = escape_markdown(f"{block.basis} {block.reading}")
            parts += [
                f"**Table {numbers[id(block)]}: {escape_markdown(block.title)}.** {caption}".strip(),
                block.as_markdown(),
            ]
        else:
            parts.append(escape_markdown(block))
    return "\n\n".join(parts) + "\n"


def as_latex(blocks: Sequence[Block]) -> str:
    parts: list[str] = []
    numbers = number_tables(blocks)
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(rf"\{'subsection' if parts else 'section'}*{{{escape_latex(block.text)}}}")
        elif isinstance(block, Paragraph):
            parts.append(rf"\paragraph{{{escape_latex(block.title)}.}} {escape_latex(block.text)}")
        elif isinstance(block, AboutTable):
            parts.append(rf"Table~\ref{{tab:plothole-{numbers[id(block.table)]}}} {escape_latex(block.text)}")
        elif isinstance(block, BibTeX):
            parts.append("\n".join([r"{\footnotesize\begin{verbatim}", block.text, r"\end{verbatim}", "}"]))
        elif isinstance(block, Verbatim):
            lines = (rf"\noindent {escape_latex(line)}\par" for line in block.text.splitlines())
            parts.append("\n".join([r"{\ttfamily\footnotesize\raggedright", *lines, "}"]))
        elif isinstance(block, Figure):
            parts.append(_latex_table(block, numbers[id(block)]))
        else:
            parts.append(escape_latex(block))
    body = "\n\n".join(parts)
    return "\n".join([_PREAMBLE, *_stand_ins(body), r"\begin{document}", body, "\\end{document}\n"])


def number_tables(blocks: Sequence[Block]) -> dict[int, int]:
    """By each table's `id`."""
    tables = [block for block in blocks if isinstance(block, Figure)]
    return {id(table): number for number, table in enumerate(tables, start=1)}


def _latex_table(figure: Figure, number: int) -> str:
    table = figure.as_latex(figure.reading)
    table = table.replace("[htbp]", "[H]")  # or it floats away from the text about it
    table = table.replace(r"\begin{tabular}", r"\fitted{\begin{tabular}")
    table = table.replace(r"\end{tabular}", r"\end{tabular}}")
    return table.replace(r"\end{table}", rf"\label{{tab:plothole-{number}}}\end{{table}}")


def _stand_ins(text: str) -> list[str]:
    """pdfLaTeX stops at a character that it lacks. It shows the code instead; LuaLaTeX can show the character."""
    codes = sorted(ord(character) for character in set(text) - _LATEX_KNOWS)
    unknown = (code for code in codes if 0x7F < code < 0xA1 or code > 0xFF)
    return [rf"\ifPDFTeX\DeclareUnicodeCharacter{{{code:04X}}}{{(U+{code:04X})}}\fi" for code in unknown]


WRITERS: dict[str, Callable[[Sequence[Block]], str]] = {"md": as_markdown, "tex": as_latex}
