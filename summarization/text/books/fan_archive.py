"""Archive of Our Own: the story, without the tags, summaries and notes around it.

The site makes its EPUB from its HTML download. That keeps the ids, but numbers or replaces the classes.
"""

from typing import Any

from summarization.text.books.parsed import ParsedBook

_BY_THE_AUTHOR = "contains(@class, 'userstuff')"
# Other books have a preface and chapters too, so the ids alone prove nothing.
_IS_FROM_THE_SITE = f"""
    //div[@id='preface' or @id='chapters']/descendant-or-self::*[{_BY_THE_AUTHOR}]
    | //div[@id='preface'][p[@class='message']]//dl[@class='tags']
"""
_DOWNLOADED_NOTES = f"""
    //div[@id='chapters']/div[not({_BY_THE_AUTHOR})][
        contains(@class, 'meta') or starts-with(@id, 'endnotes') or h2[contains(@class, 'heading')]
        or blockquote[{_BY_THE_AUTHOR}]
    ]
"""
_NOTES_ON_THE_SITE = f"""
    //div[@id='chapters']/div[not({_BY_THE_AUTHOR})]/div[contains(@class, 'preface')]
"""


def is_from_the_archive(root: Any) -> bool:
    return bool(root.xpath(_IS_FROM_THE_SITE))


def keep_the_story(book: ParsedBook, root: Any) -> None:
    """Empty every other part of the page, and list it as left out."""
    _take_details(book, root)
    for chapters in root.xpath("//div[@id='workskin']//div[@id='chapters']")[:1]:  # a page that a browser saved
        for around in chapters.xpath("ancestor-or-self::*[ancestor::body]"):
            for part in around.xpath("preceding-sibling::* | following-sibling::*"):
                _leave_out(book, "the web page around the story", part)
        for label in chapters.xpath(".//h3[contains(@class, 'landmark')]"):  # “Chapter Text”, for screen readers
            label.clear(keep_tail=True)
    for preface in root.xpath("//div[@id='preface']"):
        _leave_out(book, "tags, summary and opening notes", preface)
    for notes in root.xpath(f"{_DOWNLOADED_NOTES} | {_NOTES_ON_THE_SITE}"):
        for part in notes.xpath("*[not(self::h2 or self::h3[contains(@class, 'title')])]"):
            _leave_out(book, "chapter summaries and notes", part)
    for afterword in root.xpath("//div[@id='afterword']"):
        _leave_out(book, "closing notes", afterword)


def _take_details(book: ParsedBook, root: Any) -> None:
    """The page's own title also holds the author and the fandom."""
    for preface in root.xpath("//div[@id='preface' or @class='preface group']")[:1]:
        title = preface.xpath("normalize-space(.//h1 | h2[contains(@class, 'title')])")
        authors = preface.xpath(".//*[contains(@class, 'byline')]/a[@rel='author']/text()")
        book.title = str(title) or book.title
        book.author = book.author or "; ".join(authors)


def _leave_out(book: ParsedBook, what: str, part: Any) -> None:
    texts = part.xpath(".//text()[not(parent::script or parent::style)]")
    book.leave_out_more(what, " ".join(texts))
    part.clear(keep_tail=True)
