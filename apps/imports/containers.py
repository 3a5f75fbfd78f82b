"""Tells a file's format from its first bytes, whatever its name, and opens it as sheets of text cells."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from apps.imports import archives, dataset_json, limits, odm, sas, separated, workbooks
from apps.imports.archives import Allowance, Archive
from apps.imports.grids import File, Grid, Knows, Page
from apps.imports.registry import Tool, registered
from apps.records.problems import Rejected

_TABLE = re.compile(r"\.(csv|tsv|txt|xlsx?|xpt|sas7bdat|json|ndjson|dsjc|xml)(\.gz)?$", re.IGNORECASE)
_OLD_EXCEL = bytes.fromhex("d0cf11e0a1b11ae1")
_OTHERS = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"Rar!": "a RAR archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"**COMPRESSED**": "a SAS CPORT file, not XPT",
    b"PAR1\x15": "a Parquet file",
}


def open_file(name: str, content: bytes, earlier_odm: Callable[[], Iterable[bytes]] = tuple) -> File:
    if len(content) > limits.MAX_BYTES:
        raise limits.refusal(f"The file is larger than {limits.MAX_BYTES // 2**20} MB. Zip it, or split it.")
    return _Opener(earlier_odm).open(name, content)


class _Opener:
    def __init__(self, earlier_odm: Callable[[], Iterable[bytes]]) -> None:
        self.earlier_odm = earlier_odm
        self.allowance = Allowance()

    def inflated(self, content: bytes) -> bytes:
        return self.allowance.inflate(content) if content.startswith((archives.GZIP, *archives.ZLIB)) else content

    def open(self, name: str, content: bytes, in_zip: bool = False) -> File:
        content = self.inflated(content)
        if content.startswith(archives.ZIP):
            archive = Archive(content, self.allowance)
            if archive.is_workbook:
                return workbooks.open_workbook(content)
            if in_zip:
                raise limits.refusal("This zip holds another zip. Send that one by itself.")
            return self.open_zip(archive)
        for tool in registered().tools:
            if tool.recognises(content):
                return _from_tool(tool, [tool.rows(name, content)], [])
        if content.startswith(_OLD_EXCEL):
            return workbooks.open_workbook(content)
        if content.startswith(sas.XPT):
            return sas.open_xpt(content)
        if content.startswith(sas.SAS7BDAT):
            return sas.open_sas7bdat(content)
        for signature, what in _OTHERS.items():
            if content.startswith(signature):
                raise limits.refusal(f"This is {what}, which the portal doesn't read. Send the table as CSV or xlsx.")
        start = content[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        if not start and len(content) <= 4096:
            raise limits.refusal("The file is empty.")
        if re.match(rb"<[?!a-zA-Z]", start):
            return odm.open_odm(content, self.earlier_odm_files)
        if re.match(rb'\{\s*["}]|\[\s*[\[{\]]', start):
            return dataset_json.open_json(content)
        return separated.open_text(content)

    def earlier_odm_files(self) -> Iterable[bytes]:
        for content in self.earlier_odm():
            opener = _Opener(tuple)
            content = opener.inflated(content)
            if content.startswith(archives.ZIP):
                archive = Archive(content, opener.allowance)
                content = opener.inflated(archive.read(next(filter(_TABLE.search, archive.names))))
            yield content

    def open_zip(self, archive: Archive) -> File:
        found = {
            tool: names for tool in registered().tools if (names := list(filter(tool.member.search, archive.names)))
        }
        if found:
            files = [self.member_rows(tool, archive, name) for tool, names in found.items() for name in names]
            notes = [f"Read {len(files):,} of the zip's {len(archive.names):,} files. A row's number is its file's."]
            return _from_tool(next(iter(found)), files, notes)
        names = list(filter(_TABLE.search, archive.names))
        if not 0 < len(names) <= limits.MAX_SHEETS:
            raise limits.refusal(
                f"The zip must hold from 1 to {limits.MAX_SHEETS} tables, or a volumetry tool's output."
            )
        if len(names) == 1:
            return self.open(names[0], archive.read(names[0]), in_zip=True)
        # A transfer's define.xml describes its tables, and is none itself.
        tables = [name for name in names if not name.lower().endswith(".xml")]
        if not tables:
            raise limits.refusal("The zip holds several XML files. Send them one by one, oldest first.")
        return File("zip", "Zip of tables", [Page(name, partial(self.member_grid, archive, name)) for name in tables])

    def member_grid(self, archive: Archive, name: str, knows: Knows) -> Grid:
        file = self.open(name, archive.read(name), in_zip=True)
        if len(file.sheets) != 1 or file.format == "odm":
            raise limits.refusal(f"Send “{name}” by itself, not in a zip with other files.")
        return file.sheets[0].grid(knows)

    def member_rows(self, tool: Tool, archive: Archive, name: str) -> list[dict[str, str]]:
        try:
            content = self.inflated(archive.read(name))
            if not tool.recognises(content):
                raise limits.refusal(f"This is not {tool.title}.")
            return tool.rows(name, content)
        except Rejected as rejected:
            raise limits.refusal(f"{name}: {rejected.problems[0].message}") from None


def _from_tool(tool: Tool, files: list[list[dict[str, str]]], notes: list[str]) -> File:
    numbers = (number for number, rows in enumerate(files, 1) for _ in rows)
    return File.of(tool.key, tool.title, Grid.of([row for rows in files for row in rows], numbers), notes)
