"""An endpoint's weights for kappa: a scheme's name, or a matrix stored as "1 0.5; 0.5 1"."""

import re

import numpy as np

from apps.records import cells
from apps.stats import kappa
from apps.stats.estimate import Floats

NAMED = ("quadratic", "linear")
LONGEST = 50_000


def parse(cell: str) -> str:
    """Takes a name, rows divided by semicolons, or a JSON array of rows."""
    if cells.fold(cell) in NAMED:
        return cells.fold(cell)
    lines = re.split(r"[;\]\n]", cells.text(cell, LONGEST).replace("[", " "))
    try:
        rows = [[cells.number(item) for item in items] for line in lines if (items := line.replace(",", " ").split())]
    except ValueError:
        raise ValueError("Use quadratic, linear, or a matrix such as: 1 .5 0; .5 1 .5; 0 .5 1") from None
    if len(rows) < 2 or any(len(row) != len(rows) for row in rows):
        raise ValueError("Give a square matrix, with a row and a column for each level, and a point for decimals.")
    credit = np.array(rows)
    if (credit.diagonal() != 1).any() or credit.min() < 0 or credit.max() > 1 or credit.min() == 1:
        raise ValueError("A weight is the credit for agreement: 1 on the diagonal, and from 0 to 1 off it, not all 1.")
    if (credit != credit.T).any():
        raise ValueError("Make the matrix symmetric: it must not matter which reader comes first.")
    return "; ".join(" ".join(map(cells.number_text, row)) for row in rows)


def matrix(stored: str, levels: int) -> Floats:
    if stored in NAMED:
        return kappa.agreement_weights(levels, stored)  # type: ignore[arg-type]
    return np.array([row.split() for row in stored.split(";")], dtype=float)
