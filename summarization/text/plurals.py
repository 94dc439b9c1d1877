from inflection import pluralize


def quantity(count: int, noun: str) -> str:
    """As in "1 book" and "1,200 summaries", for text that is always English. The noun may be a protocol's own."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    """By English rules, so a noun in another script stays as it is."""
    return pluralize(noun) if noun[-1:].isascii() else noun


def in_a_sentence(heading: str) -> str:
    """A word such as "Reply" loses its capital, and one such as "FAQ" keeps its own."""
    return " ".join(word.lower() if word.istitle() else word for word in heading.split())
