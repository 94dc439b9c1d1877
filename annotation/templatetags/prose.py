from functools import lru_cache

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from annotation.protocols import in_readers_language
from summarization.text.languages import known_tag
from summarization.text.markup import runs_of, without_markup
from summarization.text.scripts import script_of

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
    return mark_safe("".join(styled(text[start:end], looks) for start, end, looks in runs_of(text)))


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
