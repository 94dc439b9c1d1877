from inflection import pluralize


def quantity(count: int, noun: str) -> str:
    """As in "1 book" and "1,200 summaries", for text that is always English. The noun may be a protocol's own."""
    return f"{count:,} {noun if count == 1 else pluralize(noun)}"
