from functools import lru_cache

from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

register = template.Library()


@register.filter
@lru_cache(maxsize=64)
def markdown(text: str) -> SafeString:
    """Raw HTML stays text and script links stay unlinked. Images are off, as they would call outside."""
    return mark_safe(MarkdownIt("js-default").disable("image").render(text))
