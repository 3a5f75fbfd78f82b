"""From a file to a dataset's rows, with an account of how it was understood."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from apps.imports import changes, cleaning, containers, limits, matching, provenance
from apps.imports.drafts import Draft
from apps.imports.grids import File, Grid, Page, plain
from apps.imports.mappings import Mapping
from apps.imports.notation import Ambiguous
from apps.imports.registry import registered
from apps.records.datasets import Dataset
from apps.records.problems import Rejected
from apps.records.store import Stored
from apps.records.table import Table
from apps.studies.access import Access

SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Earlier:
    """What the study's applied uploads say about the next one."""

    #: What they called the study.
    study_id: str = ""
    #: The ODM files that fed this dataset, oldest first.
    odm_files: Callable[[], Iterable[bytes]] = tuple


@dataclass(frozen=True)
class Reading:
    #: While a question is open or a column can't be matched, it has no rows and its problems say why.
    table: Table
    withdraw: Table = field(default_factory=Table)
    skipped: Counter[str] = field(default_factory=Counter)
    ignored_columns: list[str] = field(default_factory=list)
    understood: dict[str, Any] = field(default_factory=dict)
    #: A feed of changes, which can't stand for all of its source's rows.
    is_partial: bool = False

    @property
    def total(self) -> int:
        """The rows in the file, where a wide row counts once for each of its cells."""
        unreadable = sum(1 for found in self.table.problems if found.row)
        return len(self.table.rows) + unreadable + len(self.withdraw.rows) + self.skipped.total()


def read(
    name: str, content: bytes, dataset: Dataset, mapping: Mapping, access: Access, earlier: Earlier | None = None
) -> Reading:
    """Raises `Rejected` if the file can't be opened at all."""
    earlier = earlier or Earlier()
    file = containers.open_file(name, content, earlier.odm_files)
    for tool in registered().tools:
        if tool.key == file.format and tool.dataset != dataset.name:
            raise limits.refusal(f"This is {tool.title}. Import it as {tool.dataset}.")
    return _Reader(file, dataset, mapping, access, earlier).read()


@contextmanager
def _asking(draft: Draft) -> Iterator[None]:
    try:
        yield
    except Ambiguous as doubt:
        draft.questions.append(doubt)


class _Reader:
    def __init__(self, file: File, dataset: Dataset, mapping: Mapping, access: Access, earlier: Earlier) -> None:
        self.file, self.dataset, self.mapping, self.access, self.earlier = file, dataset, mapping, access, earlier
        self.stored = Stored.of(access)
        knows = matching.knows(dataset, mapping)
        self.grid_of: Callable[[Page], Grid] = cache(lambda page: page.grid(knows))
        self.study_id = ""

    def read(self) -> Reading:
        if not self.file.sheets:
            raise limits.refusal("The file is empty.")
        page, draft = self._choose_sheet()
        grid = draft.grid
        if not len(grid.rows) and not grid.problems and grid.before is None:
            draft.block("The file has no rows of data under its header.")
        with _asking(draft):
            self.study_id = provenance.check_study(draft, self.access, self.earlier.study_id)
        self._convert(draft)
        lacking = matching.missing(draft)
        self._require(draft, lacking)
        withdraw = Table()
        if grid.before and grid.unsaid and not draft.blockers:
            before, unsaid = self._draft(grid.before), self._draft(grid.unsaid)
            self._convert(before)
            self._convert(unsaid)
            withdraw = changes.since(before, unsaid, draft)
        stops = [*(doubt.problem for doubt in draft.questions), *draft.blockers]
        return Reading(
            table=Table(problems=stops) if stops else Table(draft.cells, draft.rows, grid.problems),  # type: ignore[arg-type]
            withdraw=Table() if stops else withdraw,
            skipped=Counter() if stops else draft.skipped,
            ignored_columns=[title for title in grid.header if title not in draft.used],
            understood=self._account(page, draft, lacking),
            is_partial=grid.before is not None,
        )

    def _draft(self, grid: Grid) -> Draft:
        draft = Draft(grid, self.dataset, self.mapping, self.stored, self._grids)
        matching.match(draft)
        return draft

    def _grids(self) -> Iterator[Grid]:
        for page in self.file.sheets:
            with suppress(Rejected):
                yield self.grid_of(page)

    def _choose_sheet(self) -> tuple[Page, Draft]:
        """The sheet that the mapping names, or else the only one that fits the dataset."""
        pages, wanted = self.file.sheets, self.mapping.get("sheet", "")
        named = [page for page in pages if page.name == wanted] or [p for p in pages if plain(p.name) == plain(wanted)]
        if len(pages) == 1 or (wanted and named):
            page = named[0] if wanted and named else pages[0]
            return page, self._draft(self.grid_of(page))
        drafts, refused = {}, []
        for page in [page for page in pages if not page.hidden] or pages:
            try:
                drafts[page] = self._draft(self.grid_of(page))
            except Rejected as rejected:
                refused.append(f"{page.name}: {rejected.problems[0].message}")
        if not drafts:
            raise limits.refusal(refused[0])
        lacks = {page: _lacks(draft) for page, draft in drafts.items()}
        best = [page for page in drafts if lacks[page] == min(lacks.values())]
        best = [page for page in best if plain(page.name) == plain(self.dataset.name)] or best
        draft = drafts[best[0]]
        draft.notes += refused
        if wanted or len(best) > 1 or (refused and any(lacks[best[0]])):
            text = f"The file has no sheet “{wanted}”. " if wanted else ""
            options = {page.name: page.name for page in pages}
            draft.questions.append(Ambiguous("sheet", f"{text}Which sheet holds the {self.dataset.name}?", options))
        else:
            draft.notes.append(f"Of the file's {len(pages)} sheets, only “{best[0].name}” was read.")
        return best[0], draft

    def _convert(self, draft: Draft) -> None:
        if draft.layout and draft.layout.convert:
            with _asking(draft):
                draft.layout.convert(draft)
        cleaning.skip_summaries(draft)
        draft.stack()
        cleaning.apply_codes(draft)
        with _asking(draft):
            cleaning.settle_dates(draft, self.file.format == "workbook")
        with _asking(draft):
            cleaning.settle_numbers(draft)

    def _require(self, draft: Draft, lacking: list[str]) -> None:
        """One message in place of an error on every row."""
        is_correction = self.dataset.name in self.access.study.dataset_versions and set(draft.cells) - {
            *self.dataset.key
        }
        needed = [name for name in lacking if name in self.dataset.key or not is_correction]
        if needed and not draft.blockers and not draft.questions and (len(draft) or draft.grid.before is None):
            advice = "Add it, map one of the file's columns to it, or give it a constant."
            has = f" The file has: {', '.join(draft.grid.header[:40])}."
            for name in needed:
                draft.block(f"The column “{name}” is required. {advice}{has * (name == needed[0])}", name)

    def _account(self, page: Page, draft: Draft, lacking: list[str]) -> dict[str, Any]:
        grid, shape = draft.grid, draft.shape
        layout = draft.layout.title if draft.layout else ""
        return {
            "format": self.file.format,
            "format_title": self.file.title,
            "layout": layout or ("A column for each measurement" if draft.wide else ""),
            "sheets": [sheet.name for sheet in self.file.sheets if sheet.name],
            "sheet": page.name,
            "header_row": grid.header_row,
            "header": grid.header,
            "sample": [[cell[:100] for cell in row] for row in grid.head(SAMPLE_ROWS)],
            "study_id": self.study_id,
            "columns": draft.columns,
            "constants": draft.constants,
            "wide": draft.wide,
            "derived": draft.derived,
            "missing": lacking,
            "wide_into": shape.into if shape else "",
            "wide_by": list(shape.by) if shape else [],
            "questions": [doubt.question for doubt in draft.questions],
            "unknown_codes": draft.unknown_codes,
            "missing_endpoints": draft.missing_endpoints,
            "notes": [*self.file.notes, *draft.notes],
        }


def _lacks(draft: Draft) -> tuple[bool, int]:
    """How far a sheet is from fitting."""
    is_standard = draft.layout and draft.layout.dataset == draft.dataset.name
    return not len(draft), 0 if is_standard else len(matching.missing(draft)) + len(draft.blockers)
