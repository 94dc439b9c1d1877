"""Finding text of the interface that is not marked for translation."""

import ast
import re
from html import unescape

# Names and formats, which are the same in every language.
NAMES = re.compile(
    r"\b(?:Plothole|BooookScore|Prolific|Label Studio|OpenAI|Anthropic|Markdown|LaTeX|JSON Lines|[A-Z][A-Z\d_]+)\b"
)
_NOT_TEXT = re.compile(
    r"{#.*?#}|{% blocktranslate.*?{% endblocktranslate %}|{% block \w*class %}.*?{% endblock \w* ?%}"
    r"|<(code|kbd|pre|script)\b.*?</\1>",
    re.DOTALL,
)
_TAG = re.compile(r"{%.*?%}|{{.*?}}")
_SHOWN_ARGUMENT = re.compile(r"""\|(?:default|yesno):"([^"]*)"|\|(pluralize)""")
_SHOWN_ATTRIBUTE = re.compile(r'\s(?:title|placeholder|aria-label|data-confirm|alt)="([^"]*)"')
_SHOWING_CALLS = {"Refused", "ValidationError", "Figure", "Column", "DotChart", "NextStep", "render_form", "quantity"}
_SHOWING_CALLS |= {"success", "warning", "error", "info", "add_error"}
_MARKING_CALLS = {"_", "gettext", "gettext_lazy", "gettext_noop", "ngettext", "pgettext", "pgettext_lazy"}


def is_english(text):
    return re.search(r"[A-Za-z]{2,}", NAMES.sub("", text)) is not None


def in_template(source):
    source = _NOT_TEXT.sub("", source)
    # Where a value or an address is chosen, words are keys.
    without_keys = re.sub(r'\s(?:value|class|href|aria-current)="(?:{{.*?}}|{%.*?%}|[^"])*"', "", source)
    found = ["".join(groups) for groups in _SHOWN_ARGUMENT.findall(without_keys)]
    html = _TAG.sub("", source)
    found += _SHOWN_ATTRIBUTE.findall(html) + re.split(r"<[^>]*>", html)
    return [text.strip() for text in map(unescape, found) if is_english(text)]


def in_python(source):
    found = []
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call):
            is_logging = ast.unparse(call.func).startswith("logger.")
            shown = [keyword.value for keyword in call.keywords if keyword.arg in ("label", "help_text")]
            shown += call.args if _name(call) in _SHOWING_CALLS and not is_logging else []
            found += [text for node in shown for text in _bare_texts(node)]
    return [text for text in found if is_english(text) and re.search(r"^[A-Z]|[a-z] [a-z]", text)]


def _bare_texts(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Call) and _name(node) in _MARKING_CALLS):
        for child in ast.iter_child_nodes(node):
            yield from _bare_texts(child)


def _name(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")
