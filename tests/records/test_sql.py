from collections.abc import Sequence
from datetime import date
from operator import or_

import pytest

from apps.records import sql
from tests.cast import Trial, reads_of

AWKWARD = ["\\N", "a\tb", "line\r\nbreak", "back\\slash", "\\.", "100%s", "it's", "é"]


@pytest.mark.parametrize("notes", [[text] for text in AWKWARD] + [[*AWKWARD, ""]], ids=ascii)
def test_a_bulk_append_stores_each_cell_as_it_is(empty_trial, monkeypatch, notes):
    monkeypatch.setattr(sql, "_ROWS_A_STATEMENT", 4)
    monkeypatch.setattr(sql, "_ROWS_A_PIECE", 4)
    rows = [
        {"modality": "CT", "reference": f"{n:02}", "date": "2024-01-01", "technical": n % 2 == 0, "summary": note}
        for n, note in enumerate((notes * 11)[:11])
    ]
    empty_trial.write("amendments", rows)
    stored = empty_trial.rows("amendments")
    assert [{name: row[name] for name in rows[0]} | {"date": str(row["date"])} for row in stored] == rows


@pytest.mark.parametrize("given", [(), (0,), (5,), (10,), range(4, 8), range(11)], ids=str)
def test_a_bulk_append_leaves_empty_only_the_cells_that_were(
    trial: Trial, monkeypatch: pytest.MonkeyPatch, given: Sequence[int]
) -> None:
    monkeypatch.setattr(sql, "_ROWS_A_STATEMENT", 4)
    monkeypatch.setattr(sql, "_ROWS_A_PIECE", 4)
    cells = [{"accepted": False, "scan_date": date(2024, 1, 1)}, {"accepted": None, "scan_date": None}]
    expected = [cells[at not in given] for at in range(11)]
    trial.write("reads", map(or_, reads_of("size", R1=range(11)), expected))
    assert [{name: row[name] for name in cells[0]} for row in trial.rows("reads")] == expected
