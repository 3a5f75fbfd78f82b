"""Dates and numbers that only their column can settle, such as 03/02/2026 and 1,234. Nothing here guesses."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from apps.imports.grids import each
from apps.records import cells
from apps.records.columns import day_words
from apps.records.problems import Problem, problem
from apps.records.sheet import Values, distinct

ORDERS = {"dmy": "Day first", "mdy": "Month first"}
MARKS = {".": "Decimal point", ",": "Decimal comma"}
_MAYBE_GROUPED = re.compile(r"\n[^\S\n]*[+\-−]?[1-9]\d{0,2}([.,])\d{3}[^\S\n]*(?=\n)")


@dataclass
class Ambiguous(Exception):
    """The file can be read in two ways. The answer goes into the mapping, under `key`."""

    key: str
    text: str
    options: dict[str, str]
    value: str | None = None

    @property
    def question(self) -> dict[str, Any]:
        return {"key": self.key, "text": self.text, "options": self.options}

    @property
    def problem(self) -> Problem:
        choices = " or ".join(f"“{option}”" for option in list(self.options)[:20])
        advice = f"Answer on the import page, or set the mapping's “{self.key}” to {choices}."
        return problem(f"{self.text} {advice}", None, self.key, self.value)


def dates(columns: Sequence[Values], order: str = "") -> list[Values]:
    """The columns with their ambiguous dates in ISO form. A column's own dates settle it, or else the others'."""
    readings = [{cell: cells.day_readings(cell.strip()) for cell in distinct(column)[1]} for column in columns]
    proofs = [{next(iter(ways)): cell for cell, ways in found.items() if len(ways) == 1} for found in readings]
    settled = []
    for column, found, proof in zip(columns, readings, proofs, strict=True):
        doubtful = {cell: ways for cell, ways in found.items() if len(set(ways.values())) > 1}
        if doubtful:
            cell, ways = next(iter(doubtful.items()))
            options = {key: f"{ORDERS[key]}: {day_words(day)}" for key, day in ways.items()}
            doubt = Ambiguous("date_order", f"Does “{cell}” give the day or the month first?", options, cell)
            chosen = _settle(doubt, order, proof, proofs)
            column = each(column, _replacing({cell: ways[chosen].isoformat() for cell, ways in doubtful.items()}))
        settled.append(column)
    return settled


def unswapped(column: Values, answer: str) -> Values:
    """Excel, set for the other order, makes 03/02/2026 the wrong date and leaves 13/02/2026 as text."""
    found = distinct(column)[1]
    typed = {cell: iso for cell in found if (iso := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)(T.*)?", cell))}
    swaps = {cell: f"{iso[1]}-{iso[3]}-{iso[2]}" for cell, iso in typed.items() if iso[2] != iso[3]}
    if answer == "no" or len(swaps) < (1 if answer else 3) or any(int(iso[3]) > 12 for iso in typed.values()):
        return column
    texts = {cell: len(ways) for cell in found if (ways := cells.day_readings(cell.strip()))}
    if set(texts.values()) != {1}:
        return column
    if not answer:
        cell = next(iter(swaps))
        raise Ambiguous(
            "swapped",
            f"Dates such as “{next(iter(texts))}” are text, and no real date beside them is after the 12th. "
            "Did Excel swap days and months when it opened this file?",
            {"yes": f"Yes: {cell} should be {swaps[cell]}", "no": f"No: {cell} is right"},
            cell,
        )
    return each(column, _replacing(swaps))


def numbers(columns: Sequence[Values], mark: str = "", point_is_decimal: bool = True) -> list[Values]:
    """The columns with their ambiguous numbers written plainly."""
    joined = ["\n" + "\n".join(column) + "\n" for column in columns]
    if point_is_decimal and mark != "," and not any("," in text for text in joined):
        return list(columns)
    doubts = [{found[0].strip(): found[1] for found in _MAYBE_GROUPED.finditer(text)} for text in joined]
    if not any(doubts):
        return list(columns)
    proofs = [
        {cells.decimal_mark(cell): cell for cell in map(str.strip, distinct(column)[1]) if cell not in doubtful}
        for column, doubtful in zip(columns, doubts, strict=True)
    ]
    settled = []
    for column, doubtful, proof in zip(columns, doubts, proofs, strict=True):
        if doubtful:
            cell = min(doubtful, key=lambda cell: "." not in cell)
            if point_is_decimal and "." in cell:
                proof.setdefault(".", cell)
            options = {key: f"{words}: {_plainly(key, cell)}" for key, words in MARKS.items()}
            doubt = Ambiguous("decimal", f"Does “{cell}” have decimals, or a thousands separator?", options, cell)
            chosen = _settle(doubt, mark, proof, proofs)
            column = each(column, _replacing({cell: _plainly(chosen, cell) for cell in doubtful}))
        settled.append(column)
    return settled


def _settle(doubt: Ambiguous, answer: str, own: dict[str, str], everywhere: list[dict[str, str]]) -> str:
    """Choose by the user's answer or by the cells that can be read only one way, provided that these agree."""
    own = {way: cell for way, cell in own.items() if way}
    proof = own or {way: cell for found in everywhere for way, cell in found.items() if way}
    if answer and (answer in proof or not proof):
        return answer
    if not answer and len(proof) == 1:
        return next(iter(proof))
    examples = " and ".join(f"“{cell}”" for cell in proof.values())
    if answer:  # a saved mapping, and a file whose notation has changed
        doubt.text += f" The mapping says “{answer}”, but the file has {examples}."
    else:
        doubt.text += f" The file has both {examples}." if proof else " Nothing else in the file settles it."
    raise doubt


def _plainly(mark: str, cell: str) -> str:
    return cell.replace("," if mark == "." else ".", "").replace(",", ".")


def _replacing(replacements: dict[str, str]) -> Callable[[str], str]:
    return lambda cell: replacements.get(cell) or replacements.get(cell.strip(), cell)
