"""CDISC ODM 1.3 ClinicalData, replayed in order into a table with a column for each item."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from xml.parsers.expat import ExpatError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from apps.imports import limits
from apps.imports.grids import File, Grid

Attributes = dict[str, str]
Key = tuple[str, str]
#: The columns that say where a record sits. Its items follow them.
PLACE = ["subject", "visit", "site", "StudyOID", "FormOID", "FormRepeatKey", "ItemGroupRepeatKey"]
#: What an item's title adds for the column of its unit.
UNIT = " unit"
#: Each level's element, and the attributes that tell one from its siblings.
_LEVELS = {
    "SubjectData": (1, "SubjectKey", ""),
    "StudyEventData": (2, "StudyEventOID", "StudyEventRepeatKey"),
    "FormData": (3, "FormOID", "FormRepeatKey"),
    "ItemGroupData": (4, "ItemGroupOID", "ItemGroupRepeatKey"),
}


@dataclass(slots=True)
class Node:
    """A subject, event, form or item group."""

    name: str
    #: Where the file being read last mentioned it, or 0.
    line: int = 0
    #: Which of the replayed files made it.
    file: int = 0
    children: dict[Key, Node] = field(default_factory=dict)
    items: dict[str, str] = field(default_factory=dict)


def open_odm(content: bytes, earlier: Callable[[], Iterable[bytes]]) -> File:
    feed = Feed()
    feed.replay(content)
    if not feed.has_data:
        raise limits.refusal("This ODM file has no ClinicalData. Export the data, not only the study's design.")
    if not feed.is_transactional:
        return File.of("odm", "CDISC ODM snapshot", feed.grid(feed.touched))
    # A change to one item means something only beside the rest of its record, which earlier files gave.
    touched, files = feed.touched, [*earlier(), content]
    order = _in_order_made(files)
    past = Feed()
    for at in order:
        if at < len(files) - 1:
            past.replay(files[at], only=touched)
    before = past.grid(touched)
    _cross_out(past.root, feed.root)
    unsaid = past.grid(touched)
    if order[-1] < len(files) - 1:  # a late file, which must not overwrite what came after it
        feed = Feed()
        for at in order:
            feed.replay(files[at], only=touched if at < len(files) - 1 else None)
    elif past.has_data:
        feed = past
        feed.replay(content)
    grid = feed.grid(touched)
    grid.before, grid.unsaid = before, unsaid
    return File.of("odm", "CDISC ODM feed of changes", grid)


def _in_order_made(files: list[bytes]) -> list[int]:
    """A file that gives no time follows those sent before it."""
    times = [datetime.min.replace(tzinfo=UTC)]
    for content in files:
        times.append(_made(content) or max(times))
    return sorted(range(len(files)), key=lambda at: times[at + 1])


def _made(content: bytes) -> datetime | None:
    if b"AuditSubCategoryName" in content[:4096]:  # Rave dates a page of its audit trail by when it was fetched
        found = re.search(rb">([^<]*)", content[content.rfind(b"<DateTimeStamp>") :])
    else:
        found = re.search(rb"""CreationDateTime=["']([^"']*)""", content[:4096])
    with suppress(ValueError):
        time = datetime.fromisoformat(found[1].decode() if found else "")
        return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def _cross_out(past: Node, said: Node) -> None:
    """Spoil the items to which a file gives a value, so that no row that holds one is taken for unchanged."""
    for key in past.children.keys() & said.children.keys():
        _cross_out(past.children[key], said.children[key])
    past.items.update((oid, "(said anew)") for oid in said.items if oid != "site")


@lru_cache(maxsize=256)
def _local(name: str) -> str:
    return name.rpartition("}")[2]


class Feed:
    """The records that a series of files leaves standing."""

    def __init__(self) -> None:
        self.root = Node("")
        self.oids: dict[str, None] = {}
        self._file = 0
        self.has_data = self.is_transactional = False
        self.touched: dict[Key, int] = {}
        self._code_lists: dict[str, dict[str, str]] = defaultdict(dict)
        self._coded: dict[str, str] = {}

    def replay(self, content: bytes, only: Collection[Key] | None = None) -> None:
        """Apply a file. With `only`, it is an earlier one, of which just those subjects matter."""
        self.touched, self._only = {}, only
        self._file += 1
        self._path = [self.root] * 5
        self._study = self._parent_study = self._defining = self._code = self._oid = ""
        self._depth = self._count = self._last_line = 0
        self._text: list[str] = []
        self._keep: tuple[dict[str, str], str] | None = None
        self._parser = parser = DefusedXMLParser(forbid_dtd=True).parser
        parser.ordered_attributes = False
        parser.DefaultHandlerExpand = parser.CharacterDataHandler = parser.CommentHandler = None
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        try:
            parser.Parse(content.lstrip(), True)
        except DefusedXmlException:
            raise limits.refusal("This XML has a DOCTYPE, which ODM doesn't use. Export the data as ODM 1.3.") from None
        except (ExpatError, LookupError, ValueError) as error:
            raise limits.refusal(f"This XML is damaged or cut short ({error}). Export it again.") from None

    def _start(self, tag: str, attributes: Attributes) -> None:
        self._depth += 1
        name = _local(tag)
        if self._depth > limits.MAX_DEPTH:
            raise limits.refusal(f"This XML is nested more than {limits.MAX_DEPTH} deep.")
        if self._depth == 1:
            if name != "ODM":
                raise limits.refusal(f"This XML holds “{name[:50]}”, not CDISC ODM. For a table, use CSV or xlsx.")
            self.is_transactional = attributes.get("FileType") == "Transactional"
        elif name.startswith("ItemData"):
            self._item(name, attributes)
        elif name in _LEVELS:
            self._enter(name, attributes)
        elif name == "MeasurementUnitRef" and self._oid:
            self._unit(attributes)
        elif name == "SiteRef":
            self._path[1].items["site"] = attributes.get("LocationOID", "")
        elif name == "ClinicalData":
            self.has_data = True
            self._study = attributes.get("StudyOID", "")
            self._parent_study = self._parent_study or self._study
        else:
            self._define(name, attributes)

    def _pass_over(self, tag: str, attributes: Attributes) -> None:
        """In an earlier file, all that matters of another subject is which items there are."""
        if "ItemOID" in attributes:
            self.oids[attributes["ItemOID"]] = None
        elif tag.endswith(("SubjectData", "ClinicalData")):
            self._depth = 1
            self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
            self._start(tag, attributes)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if self._keep:
            self._keep[0][self._keep[1]] = "".join(self._text)
            self._keep = self._parser.CharacterDataHandler = None

    def _keep_text(self, into: dict[str, str], key: str) -> None:
        self._keep, self._text = (into, key), []
        self._parser.CharacterDataHandler = self._text.append

    def _define(self, name: str, attributes: Attributes) -> None:
        if name in ("ItemDef", "CodeList"):
            self._defining, self._code = attributes.get("OID", ""), ""
            if name == "ItemDef":
                self.oids[self._defining] = None
        elif name == "CodeListRef":
            self._coded[self._defining] = attributes.get("CodeListOID", "")
        elif name == "CodeListItem":
            self._code = attributes.get("CodedValue", "")
        elif name == "TranslatedText" and self._code:
            self._keep_text(self._code_lists[self._defining], self._code)
            self._code = ""

    def _enter(self, name: str, attributes: Attributes) -> None:
        level, oid, repeat = _LEVELS[name]
        self._count += 1
        if self._count > 4 * limits.MAX_ROWS:
            limits.check_shape(self._count, 1)
        # Errors point to a line, unless the file was written on one.
        line = self._parser.CurrentLineNumber
        if level == 4:
            line = self._last_line = max(line, self._last_line + 1)
        key, path = (attributes.get(oid, ""), attributes.get(repeat, "1")), self._path
        own = {_local(title): value for title, value in attributes.items() if "}" in title}
        if level == 1:
            # OpenClinica files each site under an OID of its own.
            key = key[0], self._parent_study if "StudySubjectID" in own else self._study
            if self._only is not None and key not in self._only:
                self._parser.StartElementHandler, self._parser.EndElementHandler = self._pass_over, None
                return
            self.touched[key] = line
        elif level == 3 and path[2] is self.root:  # REDCap has no events in a classic project
            path[2] = path[1].children.setdefault(("", "1"), Node(""))
        siblings = path[level - 1].children
        if attributes.get("TransactionType") == "Remove" or (own and _is_flagged_removed(name, own)):
            siblings.pop(key, None)
            node = Node("")
        # A snapshot gives the whole of a form, in place of what earlier files said.
        elif key in siblings and (level != 3 or self.is_transactional or siblings[key].file == self._file):
            node = siblings[key]
        else:
            label = _visit(own.get("UniqueEventName", key[0]), key[1]) if level == 2 else key[0]
            node = siblings[key] = Node(label, file=self._file)
        if level == 1:
            node.name = own.get("SubjectName") or own.get("StudySubjectID") or node.name
        node.line = line if self._only is None else 0
        path[level:] = [node] + [self.root] * (4 - level)

    def _item(self, name: str, attributes: Attributes) -> None:
        oid, items = attributes.get("ItemOID", ""), self._path[4].items
        self.oids[oid], self._oid = None, oid
        if "MeasurementUnitOID" in attributes:
            self._unit(attributes)
        if attributes.get("TransactionType") == "Remove" or attributes.get("IsNull") == "Yes":
            items[oid] = ""
        elif "Value" in attributes:
            items[oid] = attributes["Value"]
        elif name not in ("ItemData", "ItemDataBase64Binary", "ItemDataHexBinary"):
            self._keep_text(items, oid)

    def _unit(self, attributes: Attributes) -> None:
        # Rave puts the version of the study's design in front.
        self._path[4].items[self._oid + UNIT] = re.sub(r"^\d+\.", "", attributes.get("MeasurementUnitOID", ""))

    def grid(self, subjects: dict[Key, int]) -> Grid:
        records, rows = [], []
        for key, mentioned in subjects.items():
            subject = self.root.children.get(key) or Node("")
            for event in subject.children.values():
                for (form_oid, form_repeat), form in event.children.items():
                    place = subject.name, event.name, subject.items.get("site", ""), key[1], form_oid, form_repeat
                    for repeat, line, items in _records(form):
                        records.append(items | dict(zip(PLACE, (*place, repeat), strict=True)))
                        rows.append(line or -mentioned)
        grid = Grid.of(records, rows, [*PLACE, *self.oids])
        grid.labels = {oid: self._code_lists[codes] for oid, codes in self._coded.items()}
        return grid


def _is_flagged_removed(name: str, own: Attributes) -> bool:
    """OpenClinica exports what has been removed, and calls such a form invalid."""
    status = own.get("Status", "").lower()
    return own.get("Removed") == "Yes" or status.endswith("removed") or (name, status) == ("FormData", "invalid")


def _visit(event: str, repeat: str) -> str:
    if "[" in repeat:  # Rave's path of folders, such as YEAR1[1]/CYCLE1[2]
        return repeat.replace("[1]", "")
    return event if repeat in ("", "1") else f"{event} #{repeat}"


def _records(form: Node) -> Iterator[tuple[str, int, dict[str, str]]]:
    """A row for each line of a form's logs. The groups that occur once, such as its heading, belong to every row."""
    groups = [(key, group) for key, group in form.children.items() if group.items]
    if len(groups) == 1:
        yield groups[0][0][1], groups[0][1].line, groups[0][1].items
        return
    times = Counter(oid for (oid, _), _ in groups)
    holders = Counter(item for _, group in groups for item in group.items)
    common: dict[str, str] = {}
    lines, touched = [], 0
    for (oid, repeat), group in groups:
        if times[oid] > 1 or any(holders[item] > 1 for item in group.items):
            lines.append((repeat, group))
        else:
            common |= group.items
            touched = touched or group.line
    for repeat, group in lines:
        yield repeat, group.line or touched, common | group.items
    if common and not lines:
        yield max((repeat for (_, repeat), _ in groups), key=lambda r: r not in ("0", "1")), touched, common
