"""What topic apps tell the reader of files. Each does so in a module named `layouts`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from django.utils.module_loading import autodiscover_modules

if TYPE_CHECKING:
    from apps.imports.drafts import Draft

#: For each column of a wide table, what its title fixes: {"Left": {"side": "left"}}.
Wide = dict[str, dict[str, str]]
ANY = "*"


@dataclass(frozen=True)
class Tool:
    """A program whose output is no table, and describes one subject. A zip may hold many such files."""

    key: str
    title: str
    dataset: str
    recognises: Callable[[bytes], bool]
    #: The names of its files among the others in a zip.
    member: re.Pattern[str]
    #: From a file's path and content, rows under the dataset's column names.
    rows: Callable[[str, bytes], list[dict[str, str]]]


@dataclass(frozen=True)
class Layout:
    """A standard's or a program's table, which is recognised by its columns."""

    title: str
    #: The dataset that it feeds, `ANY`, or "" for a table that is recognised only to say so.
    dataset: str
    signature: tuple[str, ...]
    #: Our columns, each with the titles that may hold it, best first.
    columns: Mapping[str, tuple[str, ...]]
    #: Derives columns and skips rows, after the columns are matched.
    convert: Callable[[Draft], None] | None = None
    #: Whether the remaining titles are matched as a plain table's are.
    is_open: bool = False
    #: The column that names the study.
    study: str = ""
    #: What to do with a table that feeds no dataset.
    advice: str = ""


@dataclass(frozen=True)
class Shape:
    """How a dataset's measurements can be spread over columns."""

    dataset: str
    #: The column of ours that a wide table's cells go into, and those that its titles can fix.
    into: str
    by: tuple[str, ...]
    detect: Callable[[Draft, list[str]], Wide]
    #: The column by which codes can be limited, as in "value:RECIST".
    scope: str = ""
    #: The last look at the rows of any layout, under our column names.
    finish: Callable[[Draft], None] | None = None


@dataclass(frozen=True)
class Registry:
    tools: list[Tool]
    layouts: list[Layout]
    shapes: dict[str, Shape]


_REGISTRY = Registry([], [], {})


def register(*entries: Tool | Layout | Shape) -> None:
    for entry in entries:
        if isinstance(entry, Tool):
            _REGISTRY.tools.append(entry)
        elif isinstance(entry, Layout):
            _REGISTRY.layouts.append(entry)
        else:
            _REGISTRY.shapes[entry.dataset] = entry


@cache
def registered() -> Registry:
    autodiscover_modules("layouts")
    return _REGISTRY
