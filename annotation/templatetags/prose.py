from functools import lru_cache

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from annotation.protocols import in_readers_language
from summarization.text.languages import known_tag
from summarization.text.markup import runs_between, without_markup
from summarization.text.scripts import script_of
from summarization.text.tables import Row, Table, tables_in

register = template.Library()


@register.filter
@lru_cache(maxsize=64)
def markdown(text: str) -> SafeString:
    return mark_safe(_safe_markdown().render(text))


@register.filter
def inline_markdown(text: str) -> SafeString:
    return mark_safe(_safe_markdown().renderInline(text))


def _safe_markdown() -> MarkdownIt:
    """Raw HTML stays text and script links stay unlinked. Images are off, as they would call outside."""
    return MarkdownIt("js-default").disable("image")


@register.filter
def prose(text: str) -> SafeString:
    """A summary with its Markdown shown as such. Every character stays in the page, so offsets hold."""
    parts, position = [], 0
    for table in tables_in(text):
        parts += [_styled_between(text, position, table.header.start), _table(text, table)]
        position = table.end
    parts.append(_styled_between(text, position, len(text)))
    return mark_safe("".join(parts))


def _styled_between(text: str, start: int, end: int) -> SafeString:
    runs = runs_between(text, start, end)
    return mark_safe("".join(styled(text[run.start : run.end], run.looks) for run in runs))


def _table(text: str, table: Table) -> SafeString:
    """Of spans, since a browser would move the markup between the cells out of a real table."""
    parts, position = [], table.header.start
    for row in table.rows:
        role = "columnheader" if row is table.header else "cell"
        parts += [_styled_between(text, position, row.start), _row(text, row, role)]
        position = row.end
    parts.append(_styled_between(text, position, table.end))
    return format_html('<span class="md-table" role="table">{}</span>', mark_safe("".join(parts)))


def _row(text: str, row: Row, role: str) -> SafeString:
    parts, position = [], row.start
    for start, end in row.cells:
        parts.append(_styled_between(text, position, start))
        parts.append(format_html('<span class="md-cell" role="{}">{}</span>', role, _styled_between(text, start, end)))
        position = end
    parts.append(_styled_between(text, position, row.end))
    return format_html('<span class="md-row" role="row">{}</span>', mark_safe("".join(parts)))


@register.filter
def styled(text: str, looks: tuple[str, ...]) -> SafeString:
    html = escape(text)
    for look in reversed(looks):
        html = format_html('<span class="md-{}">{}</span>', look, html)
    return html


register.filter("unmarked", without_markup)
register.filter("built_in", in_readers_language)


@register.filter
def language(named: str, text: str) -> str:
    """For the `lang` of a book's text."""
    return known_tag(named) or script_of(text)
