"""Unpacks zip and gzip within one allowance for the whole upload."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

from apps.imports import limits

GZIP = b"\x1f\x8b"
#: Compressed Dataset-JSON may have zlib's header in place of gzip's.
ZLIB = (b"\x78\x01", b"\x78\x9c", b"\x78\xda")
ZIP = b"PK\x03\x04"
_DAMAGED = "This compressed file is damaged or cut short. Send it again."
_CHUNK = 2**24


class Allowance:
    def __init__(self) -> None:
        self.left = limits.MAX_UNPACKED

    def check(self, size: int) -> None:
        if size > min(self.left, limits.MAX_MEMBER):
            raise limits.refusal(
                f"The file unpacks to more than {limits.MAX_UNPACKED / 1e9:g} GB, or holds one of more than "
                f"{limits.MAX_MEMBER / 1e9:g} GB. Split it."
            )

    def spend(self, size: int) -> None:
        self.check(size)
        self.left -= size

    def inflate(self, content: bytes) -> bytes:
        """Large content is measured before it is kept, so that refusing it takes no memory."""
        size, kept = 0, []
        for chunk in _chunks(content):
            size += len(chunk)
            self.check(size)
            if size <= 4 * _CHUNK:
                kept.append(chunk)
        self.spend(size)
        inflated = io.BytesIO()
        inflated.writelines(kept if size <= 4 * _CHUNK else _chunks(content))
        return inflated.getvalue()


def _chunks(content: bytes) -> Iterator[bytes]:
    stream, source = zlib.decompressobj(zlib.MAX_WBITS | 32), io.BytesIO(content)
    pending = b""
    while pending := pending or source.read(2**14):
        if stream.eof:  # gzip files can be joined end to end
            stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            yield stream.decompress(pending)  # at most 1,032 times its input
        except zlib.error:
            raise limits.refusal(_DAMAGED) from None
        pending = stream.unused_data.lstrip(b"\0")
    if not stream.eof:
        raise limits.refusal(_DAMAGED)


class Archive:
    def __init__(self, content: bytes, allowance: Allowance) -> None:
        if content.count(b"PK\x01\x02") > limits.MAX_MEMBERS:
            raise limits.refusal(f"The zip holds more than {limits.MAX_MEMBERS:,} files. Split it.")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise limits.refusal("This zip or workbook is damaged or cut short. Send it again.") from None
        for member in self._zip.infolist():
            allowance.spend(member.file_size)
        self.names = sorted(filter(_is_content, self._zip.namelist()))
        if len(set(self.names)) < len(self.names):
            raise limits.refusal("The zip holds two files of one name. Rename one.")

    @property
    def is_workbook(self) -> bool:
        return any(name in self.names for name in ("xl/workbook.xml", "xl/workbook.bin", "content.xml"))

    def read(self, name: str) -> bytes:
        member = self._zip.getinfo(name)
        if member.flag_bits & 1:
            raise limits.refusal("This zip has a password. Send one without.")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise limits.refusal("This zip uses an unusual compression. Zip it again with the default, Deflate.")
        try:
            with self._zip.open(member) as file:
                return file.read(member.file_size + 1)  # never more than it declared
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
            raise limits.refusal(_DAMAGED) from None


def _is_content(name: str) -> bool:
    hidden = any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in PurePosixPath(name).parts)
    return not hidden and not name.endswith("/")
