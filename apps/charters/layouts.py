"""Milestones with a column for each event."""

from apps.imports import grids
from apps.imports.drafts import Draft, filled, parses
from apps.imports.registry import Shape, Wide, register


def _events(draft: Draft, titles: list[str]) -> Wide:
    return {title: {"event": title} for title in titles if parses(draft.dataset.columns["event"].parse, title)}


def _skip_unreached(draft: Draft) -> None:
    if draft.wide:
        draft.skip(grids.where(draft.cells["date"], lambda day: filled(day).lower() in ("", "tbd", "tbc")), "no date")


register(Shape("milestones", "date", ("event", "version"), _events, finish=_skip_unreached))
