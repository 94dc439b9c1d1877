"""Zip files, read within limits: EPUB, DOCX, XLSX and uploaded folders."""

import io
import zipfile
import zlib
from collections.abc import Callable, Collection
from functools import cached_property

from summarization.errors import Refused
from summarization.text.decoding import MEGABYTE, in_megabytes
from summarization.text.translation import gettext as _

MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_MEMBERS = 20_000
MAX_RATIO = 200  # prose packs about 3 to 1, and spreadsheets about 20 to 1
_NAME_IS_UTF8 = 0x800  # a flag of each member
_MADE_ON_WINDOWS = 0
_CODE_PAGES = ("cp949", "cp932", "gb18030", "big5")

# zipfile reports damage through all of these.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)


class Archive:
    def __init__(self, data: bytes, choose: Callable[[list[str]], Collection[str]] = set) -> None:
        """`choose` picks from the members' names. The others cannot be read, and do not count towards the limit."""
        # Counting directory entries first spares building an object for each of millions.
        if data.count(b"PK\x01\x02") > MAX_MEMBERS:
            message = _("The archive holds more than {limit:,} files, which is the limit.")
            raise Refused(message.format(limit=MAX_MEMBERS))
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE:
            raise Refused(_("The file is broken: it is not a complete zip archive.")) from None
        self._chosen = set(choose(self._zip.namelist()))
        members = [member for member in self._zip.infolist() if member.filename in self._chosen]
        unpacked = sum(member.file_size for member in members)
        if unpacked > min(MAX_UNPACKED_BYTES, max(20 * MEGABYTE, len(data) * MAX_RATIO)):
            message = _("The archive unpacks to {size} MB; the limit is {limit} MB, and {ratio} times its own size.")
            size, limit = in_megabytes(unpacked), in_megabytes(MAX_UNPACKED_BYTES)
            raise Refused(message.format(size=size, limit=limit, ratio=MAX_RATIO))
        # Only deflate can be unpacked a bounded piece at a time.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise Refused(_("The archive uses an unusual compression. Pack it again as a plain zip."))
        self.names = [member.filename for member in members if not member.filename.endswith("/")]

    def as_typed(self, name: str) -> str:
        """Windows writes names in its own code page and does not say which. zipfile reads them all as cp437."""
        raw = self._unlabelled_names.get(name)
        return raw.decode(self._name_encoding, errors="replace") if raw else name

    @cached_property
    def _unlabelled_names(self) -> dict[str, bytes]:
        names = {}
        for member in self._zip.infolist():
            if not member.flag_bits & _NAME_IS_UTF8 and not member.filename.isascii():
                names[member.filename] = member.orig_filename.encode("cp437")
        return names

    @cached_property
    def _name_encoding(self) -> str:
        import chardet

        # macOS writes UTF-8 without saying so. Windows does not, though its 1화 would pass for UTF-8.
        is_from_windows = self._zip.infolist()[0].create_system == _MADE_ON_WINDOWS
        candidates = _CODE_PAGES if is_from_windows else ("utf-8", *_CODE_PAGES)
        names = b" ".join(self._unlabelled_names.values())
        found = chardet.detect(names, include_encodings=candidates, no_match_encoding="cp949", compat_names=False)
        return found["encoding"] or "cp437"

    def size(self, name: str) -> int:
        return self._zip.getinfo(name).file_size

    def count(self, name: str, needle: bytes) -> int:
        """Roughly, and in little memory: one that straddles two pieces is missed."""
        with self._zip.open(name) as member:
            return sum(piece.count(needle) for piece in iter(lambda: member.read(MEGABYTE), b""))

    def read(self, name: str) -> bytes:
        if name not in self._chosen:
            raise Refused(_("The file is broken: “{name}” is missing from the archive.").format(name=name))
        try:
            with self._zip.open(name) as member:
                return member.read(self._zip.getinfo(name).file_size + 1)
        except _DAMAGE:
            message = _("The file is broken: “{name}” is damaged or needs a password.")
            raise Refused(message.format(name=name)) from None
