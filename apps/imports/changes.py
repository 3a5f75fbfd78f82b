"""What a feed of changes did, from its subjects' rows before and after it."""

import numpy as np

from apps.imports.drafts import Draft
from apps.records.table import Table


def since(before: Draft, unsaid: Draft, after: Draft) -> Table:
    """Leave in `after` the rows that the feed restated or changed, and return the keys that it took away."""
    for draft in (before, after):
        _skip_unfinished(draft)
    key = [name for name in after.dataset.key if name in after.cells or name in before.cells]
    standing = _keys(after, key)
    gone = [dict(zip(key, cells, strict=True)) for cells in _keys(before, key) if cells not in standing]
    # A query on a record, or a change to an item that isn't mapped, must not undo a correction made here.
    old = set(zip(*map(unsaid.ours, after.cells), strict=True))
    differs = np.fromiter((row not in old for row in zip(*after.cells.values(), strict=True)), bool, len(after))
    after.take(np.flatnonzero(differs))
    after.rows = np.abs(after.rows)
    return Table.of(gone)


def _skip_unfinished(draft: Draft) -> None:
    """A feed sends a record item by item, so one that lacks part of its key may be completed tomorrow."""
    for name in draft.dataset.key:
        if draft.dataset.columns[name].required:
            draft.skip(draft.ours(name) == "", "record not yet complete")


def _keys(draft: Draft, key: list[str]) -> dict[tuple[str, ...], None]:
    """Of the rows that stand: not those whose required measurement is empty."""
    into = draft.shape.into if draft.shape else ""
    held = draft.ours(into) != "" if into and draft.dataset.columns[into].required else slice(None)
    return dict.fromkeys(zip(*(draft.ours(name)[held] for name in key), strict=True))
