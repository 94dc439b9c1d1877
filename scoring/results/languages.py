"""Naming the language that a figure is about. A code is empty where there is no other to tell it from."""

from django.utils.translation import get_language_info
from django.utils.translation import gettext as _

from annotation.studies.labels import LANGUAGE, LabelSelect


def language_name(code: str) -> str:
    try:
        return str(get_language_info(code)["name_translated"])
    except KeyError:
        return code


def in_language(text: str, code: str) -> str:
    return f"{text} ({language_name(code)})" if code else text


def with_language_names(selects: list[LabelSelect]) -> list[LabelSelect]:
    """For a filter. What its options submit stays the same."""
    named = []
    for select in selects:
        if select.name == LANGUAGE:
            options = [(label, language_name(code)) for label, code in select.options]
            select = LabelSelect(_("Language"), options, language_name(select.chosen))
        named.append(select)
    return named


def label_in_words(label: str) -> str:
    name, _sign, value = label.partition("=")
    return language_name(value) if name == LANGUAGE else label


def language_label(code: str) -> str:
    """For the link to what stands behind the figure."""
    return f"{LANGUAGE}={code}" if code else ""
