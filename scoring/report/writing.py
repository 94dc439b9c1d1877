from collections.abc import Callable, Sequence
from typing import NamedTuple

from scoring.results.figure import Figure, escape_latex, escape_markdown

_LATEX_KNOWS = set("“”‘’–—…€")  # beyond Latin-1
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{booktabs,graphicx,iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\usepackage{lmodern}\fi
\newsavebox{\tablebox}
\newcommand{\fitted}[1]{\sbox{\tablebox}{#1}%
  \ifdim\wd\tablebox>\linewidth\resizebox{\linewidth}{!}{\usebox{\tablebox}}\else\usebox{\tablebox}\fi}
\sloppy"""


class Heading(NamedTuple):
    text: str


class Verbatim(NamedTuple):
    text: str


Block = str | Heading | Verbatim | Figure


def as_markdown(blocks: Sequence[Block]) -> str:
    parts: list[str] = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'##' if parts else '#'} {escape_markdown(block.text)}")
        elif isinstance(block, Verbatim):
            parts.append("\n".join(f"    {line}".rstrip() for line in block.text.splitlines()))
        elif isinstance(block, Figure):
            caption = escape_markdown(f"{block.basis} {block.reading}")
            parts += [f"**{escape_markdown(block.title)}.** {caption}", block.as_markdown()]
        else:
            parts.append(escape_markdown(block))
    return "\n\n".join(parts) + "\n"


def as_latex(blocks: Sequence[Block]) -> str:
    parts: list[str] = []
    for block in blocks:
        if isinstance(block, Heading):
            if parts and parts[-1].endswith("\\end{table}\n"):
                parts.append(r"\clearpage")  # or the tables float into what follows
            parts.append(rf"\{'subsection' if parts else 'section'}*{{{escape_latex(block.text)}}}")
        elif isinstance(block, Verbatim):
            lines = (rf"\noindent {escape_latex(line)}\par" for line in block.text.splitlines())
            parts.append("\n".join([r"{\ttfamily\footnotesize\raggedright", *lines, "}"]))
        elif isinstance(block, Figure):
            table = block.as_latex(block.reading).replace(r"\begin{tabular}", r"\fitted{\begin{tabular}")
            parts.append(table.replace(r"\end{tabular}", r"\end{tabular}}"))
        else:
            parts.append(escape_latex(block))
    body = "\n\n".join(parts)
    return "\n".join([_PREAMBLE, *_stand_ins(body), r"\begin{document}", body, "\\end{document}\n"])


def _stand_ins(text: str) -> list[str]:
    """pdfLaTeX stops at a character that it lacks. It shows the code instead; LuaLaTeX can show the character."""
    codes = sorted(ord(character) for character in set(text) - _LATEX_KNOWS)
    unknown = (code for code in codes if 0x7F < code < 0xA1 or code > 0xFF)
    return [rf"\ifPDFTeX\DeclareUnicodeCharacter{{{code:04X}}}{{(U+{code:04X})}}\fi" for code in unknown]


WRITERS: dict[str, Callable[[Sequence[Block]], str]] = {"md": as_markdown, "tex": as_latex}
