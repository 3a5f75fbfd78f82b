"""Decides which of a file's columns fills which of a dataset's."""

from functools import cache

import numpy as np

from apps.imports import grids, headers
from apps.imports.drafts import Draft
from apps.imports.grids import Knows, plain
from apps.imports.mappings import Mapping
from apps.imports.registry import ANY, Layout, Shape, registered
from apps.records.datasets import Dataset


def knows(dataset: Dataset, mapping: Mapping) -> Knows:
    """A test for the titles that a header might have."""
    named = {*mapping.get("columns", {}).values(), *mapping.get("wide", ())}
    titles = set(map(plain, named.union(*(layout.signature for layout in registered().layouts)))) - {""}
    return cache(lambda title: plain(title) in titles or (headers.meaning(title, dataset) or (0, ""))[1])


def layout_of(header: list[str], dataset: Dataset) -> Layout | None:
    """An RS that was merged with DM has the columns of both, so the dataset's own layouts come first."""
    titles = set(map(plain, header))
    fitting = [layout for layout in registered().layouts if titles.issuperset(map(plain, layout.signature))]
    return max(fitting, key=lambda layout: (layout.dataset == dataset.name, len(layout.signature)), default=None)


def match(draft: Draft) -> None:
    """The mapping comes first, then the layout's own columns, then names and synonyms."""
    dataset, layout = draft.dataset, layout_of(draft.grid.header, draft.dataset)
    if layout and layout.dataset not in (ANY, dataset.name):
        if not draft.mapping.get("columns"):
            advice = layout.advice or f"Import it as {layout.dataset}."
            draft.block(f"The file is {layout.title}, which holds no {dataset.name}. {advice}")
            return
        layout = None
    draft.layout = layout
    for name, title in draft.mapping.get("columns", {}).items():
        if title:
            _use(draft, name, _mapped(draft, title))
            if name not in draft.cells and name in missing(draft):
                draft.columns[name], draft.cells[name] = title, draft.ours(name)
    for title, fixed in draft.mapping.get("wide", {}).items():
        _spread(draft, _mapped(draft, title), fixed)
    for name, titles in layout.columns.items() if layout else ():
        if name in dataset.columns and not draft.is_mapped(name):
            _use(draft, name, draft.position(*titles))
    if not layout or layout.is_open:
        _match_names(draft)
    shape = draft.shape
    if shape and not draft.wide and not draft.is_mapped(shape.into) and (not layout or layout.is_open):
        _detect_wide(draft, shape)
    for name, value in draft.constants.items():
        draft.cells[name] = grids.same(value, len(draft))


def _detect_wide(draft: Draft, shape: Shape) -> None:
    """A title such as “Response” is the value, unless it is also one of a wide table's."""
    taken = draft.columns.get(shape.into)
    if taken and (not shape.scope or shape.scope in draft.cells or draft.is_mapped(shape.scope)):
        return
    wide = shape.detect(draft, [title for title in draft.grid.header if title not in draft.used or title == taken])
    if taken in wide:
        del draft.columns[shape.into], draft.cells[shape.into]
    if shape.into not in draft.cells:
        for title, fixed in wide.items():
            _spread(draft, draft.position(title), fixed)


def missing(draft: Draft) -> list[str]:
    """The required columns that nothing fills. A correction may leave out all but the key."""
    given = {*draft.cells, *(name for fixed in draft.wide.values() for name in fixed)}
    into = draft.shape.into if draft.shape else ""
    wanted = [name for name, column in draft.dataset.columns.items() if column.required or name == into]
    return [name for name in wanted if name not in given and not (draft.wide and name == into)]


def _mapped(draft: Draft, title: str) -> int | None:
    position = draft.position(title)
    if position is not None:
        return position
    # A feed gives only what has changed, so it may not have come to this item yet.
    titles = [*draft.mapping.get("columns", {}).values(), *draft.mapping.get("wide", ())]
    if draft.grid.before is not None and (not len(draft) or not set(titles).isdisjoint(draft.grid.header)):
        draft.notes.append(f"The feed has no “{title}” so far.")
    else:
        listed = ", ".join(draft.grid.header[:60])
        draft.block(f"The mapping names the column “{title}”, which the file lacks. It has: {listed}.", "mapping")
    return None


def _use(draft: Draft, name: str, position: int | None) -> None:
    if position is not None:
        draft.columns[name], draft.cells[name] = draft.grid.header[position], draft.at(position)


def _spread(draft: Draft, position: int | None, fixed: dict[str, str]) -> None:
    if position is not None:
        title = draft.grid.header[position]
        draft.wide[title], draft.spread[title] = fixed, draft.at(position)


def _match_names(draft: Draft) -> None:
    header = ["" if title in draft.used else title for title in draft.grid.header]
    fixed = {name for own in draft.wide.values() for name in own}
    if draft.wide and draft.shape:
        fixed = {name for name in fixed if all(name in own for own in draft.wide.values())} | {draft.shape.into}
    for name, (first, *others) in headers.candidates(header, draft.dataset).items():
        if name in draft.cells or name in fixed or draft.is_mapped(name):
            continue
        if rivals := [at for at in others if not np.array_equal(draft.grid.columns[at], draft.grid.columns[first])]:
            both = f"“{header[first]}” and “{header[rivals[0]]}”"
            draft.block(f"Two columns could hold the {name}: {both}. Map one of them, or delete the other.", name)
        _use(draft, name, first)
