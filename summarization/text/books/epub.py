"""EPUB 2 and 3, in the order of the spine."""

import posixpath
from typing import Any
from urllib.parse import unquote

from summarization.errors import Refused
from summarization.text.archives import Archive
from summarization.text.books.fan_archive import is_from_the_archive, keep_the_story
from summarization.text.books.markup import NOT_THE_STORY, extract_prose, holds_story, parse_html, parse_xml
from summarization.text.books.parsed import ParsedBook
from summarization.text.books.plain import strip_gutenberg
from summarization.text.decoding import check_prose_size
from summarization.text.translation import gettext as _


def read_epub(key: str, data: bytes) -> list[ParsedBook]:
    archive = Archive(data)
    rootfile = _xml(archive, "META-INF/container.xml").find(".//{*}rootfile[@full-path]")
    if rootfile is None:
        raise Refused(_("The file is broken: the EPUB names no package."))
    package_path = rootfile.get("full-path")
    package = _xml(archive, package_path)
    title, language = (package.findtext(f".//{{*}}{tag}") or "" for tag in ("title", "language"))
    author = "; ".join(creator.text for creator in package.iterfind(".//{*}creator") if creator.text)
    book = ParsedBook(key, title=title, author=author, language=language)

    items = {item.get("id"): item for item in package.iterfind(".//{*}manifest/{*}item")}
    marked = _marked_parts(archive, package, package_path)
    locked = _encrypted_parts(archive)
    texts: dict[str, str] = {}
    size = 0
    is_fan_work = False
    for reference in package.iterfind(".//{*}spine/{*}itemref"):
        item = _readable(items, reference.get("idref"))
        if item is None:
            message = _("The file is broken: it lists “{name}” as a part of the book, but that part is missing.")
            raise Refused(message.format(name=reference.get("idref")))
        path = _resolve(package_path, item.get("href", ""))
        if path in locked:
            raise Refused(_("The book is locked with DRM. Use a copy without it."))
        if path in texts:
            continue
        if not _is_html(item):
            book.left_out.append({"what": f"a page that is not HTML ({path})", "words": 0, "excerpt": ""})
            continue
        content = archive.read(path)
        size += len(content)
        check_prose_size(size)
        root = parse_html(content)
        is_fan_work = is_fan_work or is_from_the_archive(root)  # its first page shows it, and its last may not
        if is_fan_work:
            keep_the_story(book, root)
        texts[path] = extract_prose(book, root)
        reason = marked.get(path) or ("outside the reading order" if reference.get("linear") == "no" else "")
        if reason and not (reason in ("frontmatter", "backmatter") and holds_story(root)):
            book.leave_out(f"{reason} ({posixpath.basename(path)})", texts[path])
            texts[path] = ""
    book.text = strip_gutenberg(book, "\n\n".join(filter(None, texts.values())))
    return [book]


def _readable(items: dict[str, Any], key: str) -> Any:
    """The item or, if it is not HTML, its first fallback that is."""
    seen, item = {key}, items.get(key)
    while item is not None and not _is_html(item) and item.get("fallback") not in seen:
        seen.add(item.get("fallback"))
        item = items.get(item.get("fallback"))
    return item if item is not None and _is_html(item) else items.get(key)


def _is_html(item: Any) -> bool:
    return "html" in item.get("media-type", "html")


def _marked_parts(archive: Archive, package: Any, package_path: str) -> dict[str, str]:
    """Whole files that the guide or the landmarks call something other than the story."""
    links = [(package_path, ref.get("href", ""), ref.get("type", "")) for ref in package.iterfind(".//{*}reference")]
    marked = {}
    for item in package.iterfind(".//{*}manifest/{*}item"):
        if "nav" in item.get("properties", "").split():
            path = _resolve(package_path, item.get("href", ""))
            marked[path] = "navigation"
            anchors = parse_html(archive.read(path)).iter("a")
            links += [(path, a.get("href", ""), kind) for a in anchors for kind in a.get("epub:type", "").split()]
    # A link into the middle of a file says nothing about the rest of it.
    marked |= {_resolve(base, href): kind for base, href, kind in links if kind in NOT_THE_STORY and "#" not in href}
    story = {_resolve(base, href) for base, href, kind in links if kind in ("bodymatter", "text")}
    return {path: kind for path, kind in marked.items() if path not in story}


def _encrypted_parts(archive: Archive) -> set[str]:
    """Fonts are often listed here without any DRM, so only a listed chapter counts."""
    if "META-INF/encryption.xml" not in archive.names:
        return set()
    references = _xml(archive, "META-INF/encryption.xml").iterfind(".//{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}


def _resolve(base: str, href: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(href.partition("#")[0])))


def _xml(archive: Archive, name: str) -> Any:
    return parse_xml(name, archive.read(name))
