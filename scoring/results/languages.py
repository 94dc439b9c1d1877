"""Naming the language that a figure is about. A code is empty where there is no other to tell it from."""

from django.utils.translation import get_language_info

from annotation.studies.labels import LANGUAGE


def language_name(code: str) -> str:
    try:
        return str(get_language_info(code)["name_translated"])
    except KeyError:
        return code


def in_language(text: str, code: str) -> str:
    return f"{text} ({language_name(code)})" if code else text


def language_label(code: str) -> str:
    """For the link to what stands behind the figure."""
    return f"{LANGUAGE}={code}" if code else ""
