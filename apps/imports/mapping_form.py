"""The form that shows how a file was understood, and turns a person's changes into its mapping."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict

from apps.imports import mappings
from apps.imports.forms import OptionsForm
from apps.imports.models import Status, Upload
from apps.records.columns import Column
from apps.records.datasets import DATASETS
from apps.records.problems import Rejected
from apps.studies.access import Access

#: With the rest of the form, these keep a post within Django's 1,000 fields.
MOST_WIDE_CELLS, MOST_CODES = 600, 200
EMPTY = "(empty)"


@dataclass(frozen=True)
class ColumnLine:
    column: Column
    theirs: forms.BoundField
    constant: forms.BoundField
    is_derived: bool
    is_missing: bool


class MappingForm(OptionsForm):
    """Only what the person changes goes into the mapping, so that next month's file is still read afresh."""

    def __init__(self, data: QueryDict | None, access: Access, upload: Upload) -> None:
        options = {name: getattr(upload, name) for name in ("dataset", "source", "replace")}
        super().__init__(access, data, initial=options)
        self.target, self.understood, self.before = DATASETS[upload.dataset], upload.understood, upload.mapping or {}
        #: For each field, the place in the mapping that it fills.
        self.places: dict[str, tuple[str, ...]] = {}
        self.header = [title for title in dict.fromkeys(self.understood.get("header", [])) if title.strip()]
        self.questions, self.answers = self._questions(), self._answers()
        self.columns = [self._column(column) for column in self.target.columns.values()] if self.header else []
        self.codes = self._codes()
        self.wide_by = [self.target.columns[name] for name in self.understood.get("wide_by", [])]
        self.wide = self._wide()
        #: Whether it needs the person's attention, and so comes first on the page.
        self.is_open = bool(
            data
            or any(self.understood.get(part) for part in ("questions", "unknown_codes", "missing"))
            or (upload.status != Status.DONE and self.understood and not self.understood.get("missing_endpoints"))
        )

    def _add(self, place: tuple[str, ...], label: str, initial: Any, options: Any = None) -> forms.BoundField:
        name, attrs = f"part{len(self.places)}", {"aria-label": label}
        self.places[name] = place
        shared: dict[str, Any] = {"label": label, "initial": initial or "", "required": False}
        self.fields[name] = (
            forms.CharField(max_length=200, widget=forms.TextInput(attrs), **shared)
            if options is None
            else forms.ChoiceField(choices=list(options.items()), widget=forms.Select(attrs), **shared)
        )
        return self[name]

    def _questions(self) -> list[forms.BoundField]:
        asked = self.understood.get("questions", [])
        return [self._add((each["key"],), each["text"], "", {"": "Choose…", **each["options"]}) for each in asked]

    def _answers(self) -> list[forms.BoundField]:
        """The choices that aren't open questions, but can be changed."""
        sheets = {name: name for name in self.understood.get("sheets", [])}
        offered = {
            "sheet": ("Sheet", sheets),
            "date_order": ("Dates such as 03/02/2026", {"dmy": "Day first", "mdy": "Month first"}),
            "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
        }
        used = {**self.before, **({"sheet": self.understood.get("sheet")} if len(sheets) > 1 else {})}
        return [
            self._add((key,), label, used[key], {"": "Work it out", **options})
            for key, (label, options) in offered.items()
            if key in used and (key,) not in self.places.values()
        ]

    def _column(self, column: Column) -> ColumnLine:
        name, understood = column.name, self.understood
        titles = {"": "None", **{title: title for title in self.header}}
        choices = {"": "", **column.choices} if column.choices else None
        constant = understood.get("constants", {}).get(name)
        theirs = understood.get("columns", {}).get(name)
        return ColumnLine(
            column,
            self._add(("columns", name), f"{column.label}: column in the file", theirs in titles and theirs, titles),
            self._add(("constants", name), f"{column.label}: one value for all rows", constant, choices),
            is_derived=name in understood.get("derived", []),
            is_missing=name in understood.get("missing", []),
        )

    def _codes(self) -> list[tuple[str, list[tuple[str, forms.BoundField]]]]:
        groups = {group["key"]: group for group in self.understood.get("unknown_codes", [])}
        mapped, room, lines = self.before.get("codes", {}), MOST_CODES, []
        for key in dict.fromkeys([*groups, *mapped]):
            group, own = groups.get(key, {}), mapped.get(key, {})
            label = group.get("label") or key.rpartition(":")[2]
            ours = [*group.get("options", []), *filter(None, own.values())]
            options = {"": "Choose…", **{code: code for code in ours}, EMPTY: "An empty cell"} if group else None
            codes = list(dict.fromkeys([*own, *group.get("codes", [])]))[:room]
            room -= len(codes)
            shown = {code: own[code] or EMPTY if code in own else "" for code in codes}
            fields = [(c, self._add(("codes", key, c), f"{label}: “{c}” means", shown[c], options)) for c in codes]
            lines += [(label, fields)] if fields else []
        return lines

    def _wide(self) -> list[tuple[str, list[forms.BoundField]]]:
        if not self.wide_by:
            return []
        wide, taken = self.understood.get("wide", {}), set(self.understood.get("columns", {}).values())
        titles = sorted((title for title in self.header if title not in taken), key=lambda title: title not in wide)
        return [
            (
                title,
                [
                    self._add(("wide", title, by.name), f"{by.label} of {title}", wide.get(title, {}).get(by.name))
                    for by in self.wide_by
                ],
            )
            for title in titles[: MOST_WIDE_CELLS // len(self.wide_by)]
        ]

    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        if self.errors:
            return cleaned
        changes = {self.places[name]: cleaned[name] for name in self.changed_data if name in self.places}
        options = {name: cleaned[name] for name in ("dataset", "source", "replace")}
        if cleaned["dataset"] != self.target.name:
            return {**options, "mapping": None, "mapping_from": None, "shape": ""}
        try:
            return {**options, "mapping": mappings.validate(self._changed(changes), self.target)}
        except Rejected as rejected:
            raise forms.ValidationError([found.message for found in rejected.problems]) from None

    def _changed(self, changes: dict[tuple[str, ...], str]) -> dict[str, Any]:
        if ("sheet",) in changes and self.header:  # the rest was about another sheet's columns
            return {"sheet": changes["sheet",]} if changes["sheet",] else {}
        mapping = deepcopy(self.before)
        if any(place[0] == "wide" for place in changes):
            mapping["wide"] = deepcopy(self.understood.get("wide", {}))
        for (*path, last), value in changes.items():
            inner = mapping
            for step in path:
                inner = inner.setdefault(step, {})
            if value or path == ["columns"]:
                inner[last] = "" if value == EMPTY and path[:1] == ["codes"] else value
            else:
                inner.pop(last, None)
        for name in self.target.columns:
            # Whichever of the two was just given takes the other's place.
            if changes.get(("constants", name)):
                mapping.get("columns", {}).pop(name, None)
            elif changes.get(("columns", name)):
                mapping.get("constants", {}).pop(name, None)
        if "wide" in mapping:
            mapping["wide"] = {title: fixed for title, fixed in mapping["wide"].items() if fixed}
        return mapping
