"""Titles that name a reader, an endpoint or both: Rater1, RECIST, 1_RECIST."""

import re
from collections import Counter
from collections.abc import Iterator

from apps.imports import headers
from apps.imports.drafts import Draft
from apps.imports.grids import plain
from apps.imports.registry import Wide
from apps.records.terms import reader_names

_NAMED_READER = re.compile(
    r"(reader|rater|radiologist|observer|reviewer|assessor|judge)[ _.#-]*(\d{1,3}|[a-z])|(r|rad|obs|j)[ _]?\d{1,3}",
    re.I,
)
_SEPARATOR = re.compile(r"[\s_.:/-]+")


def detect(draft: Draft, titles: list[str]) -> Wide:
    endpoints = {plain(key): key for key in draft.stored.rows("endpoints")["key"]}
    if "reader" in draft.cells or "reader" in draft.constants:
        return {title: {"endpoint": endpoints[plain(title)]} for title in titles if plain(title) in endpoints}
    names = {plain(name): name for name in reader_names([draft.stored.study_id])[draft.stored.study_id].values()}

    def reader(text: str) -> str:
        return names.get(plain(text)) or (text if _NAMED_READER.fullmatch(text) else "")

    alone = {title: {"reader": reader(title)} for title in titles if reader(title)}
    if len(alone) > 1:
        return alone
    splits = {
        title: [(reader(one) or one, rest) for one, rest in _splits(title) if reader(one) or one.isdigit()]
        for title in titles
    }
    readers_of = Counter(plain(rest) for found in splits.values() for _, rest in found)
    wide = {}
    for title, found in splits.items():
        # The shortest remainder first: “Reader 1 RECIST” is not reader “Reader” on “1 RECIST”.
        for name, rest in sorted(found, key=lambda split: (plain(split[1]) not in endpoints, len(split[1]))):
            if plain(rest) in endpoints or readers_of[plain(rest)] > 1:
                wide[title] = {"reader": name, "endpoint": endpoints.get(plain(rest), rest)}
                break
    if "endpoint" in draft.cells or "endpoint" in draft.constants:
        wide = _of_one_measure(draft, wide)
    return wide or alone


def _of_one_measure(draft: Draft, wide: Wide) -> Wide:
    """The endpoint is given, so of “R1 size”, “R1 confidence” and “R1 date”, one at most holds its values."""
    meant = {plain(own["endpoint"]): headers.meaning(own["endpoint"], draft.dataset) for own in wide.values()}
    fitting = meant.keys() & {plain(draft.constants.get("endpoint", ""))} or {
        rest for rest, column in meant.items() if (column[1] == "value" if column else not rest.endswith("date"))
    }
    return {title: {"reader": own["reader"]} for title, own in wide.items() if {plain(own["endpoint"])} == fitting}


def _splits(title: str) -> Iterator[tuple[str, str]]:
    """Each way to cut a title into a possible reader and the rest. A bare number counts only in front: not Week 6."""
    for gap in _SEPARATOR.finditer(title[:100]):
        front, back = title[: gap.start()], title[gap.end() :]
        if front and back:
            yield front, back
            if not back.isdigit():
                yield back.strip("()"), front
