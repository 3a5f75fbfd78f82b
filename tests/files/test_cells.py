from datetime import date

import pytest

from apps.imports import notation
from apps.records import cells
from apps.records.sheet import objects


@pytest.mark.parametrize(
    "cell",
    [
        "2026-02-13",
        "2026/2/13",
        "20260213",
        "2026-02-13T09:30:00Z",
        "2026-02-13 9:30",
        "13FEB26",
        "13FEB2026:09:30:00",
        "13-Feb-2026",
        "13 February 2026",
        "13th of February 2026",
        "Feb 13, 2026",
        "Friday, February 13, 2026",
        "13/02/2026",
        "2/13/26",
        "13.02.2026",
        "13-02-2026",
        "2/13/2026 9:30 AM",
        "2026-Feb-13",
    ],
)
def test_a_date_that_can_be_read_one_way_is_accepted(cell):
    assert cells.day(cell) == date(2026, 2, 13)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("03/02/2026", "day or the month first"),
        ("26-02-13", "such as"),
        ("30/02/2026", "no such day"),
        ("2026-02", "whole date"),
        ("UN FEB 2026", "whole date"),
        ("46066", "count of days"),
        ("13 Foo 2026", "such as"),
    ],
)
def test_another_date_is_refused_with_its_cause(cell, cause):
    with pytest.raises(ValueError, match=cause):
        cells.day(cell)


@pytest.mark.parametrize(
    "cell", ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1\u202f234,5", "1'234.5", "1,2345E3"]
)
def test_a_number_that_can_be_read_one_way_is_accepted(cell):
    assert cells.number(cell) == 1234.5
    assert cells.number(f"−{cell}") == -1234.5


@pytest.mark.parametrize("cell", ["1,234", "1,23,4", "12 34", "1.2.3", "inf", "nan", "1_000", ",", "1e999", "2³"])
def test_another_number_is_refused(cell):
    with pytest.raises(ValueError, match=r"number|could be 1\.234 or 1234"):
        cells.number(cell)


def settled(settle, *columns, **options):
    return [list(column) for column in settle([objects(column) for column in columns], **options)]


def test_dates_are_settled_by_their_column_before_the_others():
    day_first, month_first = ["03/02/2026", "13/02/2026"], ["03/02/2026", "02/13/2026"]
    assert [column[0] for column in settled(notation.dates, day_first, month_first)] == ["2026-02-03", "2026-03-02"]
    assert settled(notation.dates, day_first, ["04/02/2026"])[1] == ["2026-02-04"]


@pytest.mark.parametrize(
    ("column", "order"),
    [
        (["03/02/2026", "05/05/2026"], ""),
        (["03/02/2026", "13/02/2026", "02/13/2026"], ""),
        (["3/2/26", "2/13/26"], "dmy"),
    ],
)
def test_dates_without_proof_or_against_it_are_a_question(column, order):
    with pytest.raises(notation.Ambiguous):
        settled(notation.dates, column, order=order)


def test_a_saved_order_does_not_outweigh_the_files_other_dates():
    with pytest.raises(notation.Ambiguous):
        settled(notation.dates, ["03/02/2026"], ["02/13/2026"], order="dmy")


@pytest.mark.parametrize(
    ("column", "options", "first"),
    [
        (["1,234", "12,5"], {}, 1.234),
        (["1,234", "12.5"], {}, 1234),
        (["1,234"], {"mark": ","}, 1.234),
        (["1.234"], {}, 1.234),
        (["1.234", "12,5"], {"point_is_decimal": False}, 1234),
        (["1.234", "0.125"], {"point_is_decimal": False}, 1.234),
    ],
)
def test_numbers_are_settled_by_their_column_or_the_user(column, options, first):
    assert cells.number(settled(notation.numbers, column, **options)[0][0]) == first


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (["1,234", "7"], {}),
        (["1.234"], {"point_is_decimal": False}),
        (["1.234", "12,5"], {}),
        (["1.234"], {"mark": ","}),
        (["1,234", "12,5"], {"mark": "."}),
    ],
)
def test_numbers_without_proof_or_against_it_are_a_question(column, options):
    with pytest.raises(notation.Ambiguous):
        settled(notation.numbers, column, **options)
