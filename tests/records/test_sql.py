import pytest

from apps.records import sql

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
