from datetime import date

import pytest

from apps.imports import mappings
from apps.records.datasets import DATASETS
from apps.records.downloads import csv_response
from apps.records.problems import Rejected
from tests.files import making

pytestmark = pytest.mark.one_database
HEADER = "subject,endpoint,reader,value"
TABLE = [
    ["subject", "visit", "endpoint", "reader", "value", "read_date"],
    ["007", "Week 6", "size", "Müller", "12.5", "2026-01-13"],
    ["007", "Week 6", "response", "Åberg", "PR", "2026-02-03"],
]
COLUMNS = " ".join(TABLE[0])
STORED = [
    ("007", "Week 6", "response", "Åberg", "PR", date(2026, 2, 3)),
    ("007", "Week 6", "size", "Müller", "12.5", date(2026, 1, 13)),
]


@pytest.mark.parametrize("kind", making.FORMATS)
def test_every_format_gives_the_same_rows_whatever_its_name(load, kind):
    assert load(making.FORMATS[kind](TABLE), COLUMNS) == STORED


def test_a_file_as_a_german_excel_saves_it(load):
    text = (
        "sep=;\r\nLesung, Übersicht;;;;;\r\n\r\n Patient ID ;TIMEPOINT;Criteria;Rater;Result;Date read;\r\n"
        "007;Week 6;SIZE;Müller;12,5;13.01.2026;\r\n;;;;;;\r\n"
        " Patient ID ;TIMEPOINT;Criteria;Rater;Result;Date read;\r\n"
        "007;week  6;response;Åberg; partial response ;03.02.2026\r\nTotal;;;;12,5;;\r\n"
    )
    assert load(text.encode("cp1252"), COLUMNS) == STORED


def test_errors_carry_the_row_that_the_user_sees(send):
    report = send(f"Reads\n\n{HEADER}\n1,size,A,12,5\n\n2,size,A,big\n")
    assert [error["row"] for error in report["errors"]] == [4, 6]


@pytest.mark.parametrize(
    ("cells", "key", "answer", "stored"),
    [
        ("1;03/02/2026", "date_order", "mdy", ("1", date(2026, 3, 2))),
        ("1,234;", "decimal", ",", ("1.234", None)),
        ("1.234;", "decimal", ",", ("1234", None)),
    ],
)
def test_an_ambiguous_column_waits_for_an_answer(trial, send, load, cells, key, answer, stored):
    text = f"subject;endpoint;reader;value;read date\n1;size;A;{cells}\n"
    report = send(text, skip_invalid=True)
    assert (report["status"], report["errors"][0]["column"], trial.rows("reads")) == ("rejected", key, [])
    assert load(text, "value read_date", mapping={key: answer}) == [stored]


def test_a_title_can_give_the_order_of_a_date(load):
    assert load(f"{HEADER},Read date (mm/dd/yyyy)\n1,size,A,1,03/02/2026", "read_date") == [date(2026, 3, 2)]


def test_missing_marks_are_empty_but_not_in_a_name(load):
    text = f"{HEADER},lesion,scan_date\n1,size,NA,1,NA,NA\n2,size,NA,#N/A,,\n3,size,NA,2,.,2026-02\n"
    assert load(text, "subject reader lesion scan_date") == [("1", "NA", "", None), ("3", "NA", "", None)]


def test_two_titles_for_one_column_are_not_chosen_between(send, load):
    text = "patient,participant,endpoint,reader,value\n1,2,size,A,3\n"
    assert "“patient” and “participant”" in send(text)["said"]
    assert load(text, "subject", mapping={"columns": {"subject": "Participant"}}) == ["2"]


def test_a_title_in_another_unit_is_not_matched(send):
    assert send("subject,Age (months)\n1,30\n", "subjects")["ignored_columns"] == ["Age (months)"]


def test_an_export_loads_back_unchanged(trial, send):
    rows = [["=1+1", "size", "@home", "-1.234"], ["'quoted", "size", "'=x", "2"], ["-a", "size", "+b", "3"]]
    trial.write("reads", [dict(zip(HEADER.split(","), row, strict=True)) for row in rows])
    report = send(csv_response("reads", HEADER.split(","), rows).content)
    assert (report["added"], report["unchanged"]) == (0, 3)


def test_a_workbook_keeps_its_types_and_merged_cells(load):
    table = [TABLE[0], [7, "V1", "size", "A", 0.1 + 0.2, date(2026, 2, 3)], ["", "V1", "size", "B", 1.234, 46056]]
    book = making.xlsx(table, lambda sheet: sheet.merge_range(1, 0, 2, 0, 7))
    assert load(book, "subject value read_date") == [("7", "0.3", date(2026, 2, 3)), ("7", "1.234", date(2026, 2, 3))]


def test_an_opendocument_sheet(load):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in TABLE)
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Reads">{rows}'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    files = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    assert load(making.zipped(files | {"content.xml": content}), COLUMNS) == STORED


def test_a_formula_error_is_not_a_missing_read(send):
    report = send(making.xlsx(TABLE, lambda sheet: sheet.write_formula(1, 4, "=1/0", None, "#DIV/0!")))
    assert [(error["row"], error["value"]) for error in report["errors"]] == [(2, "#DIV/0!")]


def test_the_only_sheet_that_fits_is_read(load):
    assert load(making.xlsx(Notes=[["Sent by the core lab"]], Data=TABLE), COLUMNS) == STORED


def test_the_user_chooses_among_sheets_that_fit(send, load):
    book = making.xlsx(January=TABLE, February=[TABLE[0], TABLE[2]])
    assert "“January” or “February”" in send(book)["said"]
    assert "no sheet “March”" in send(book, mapping={"sheet": "March"})["said"]
    assert load(book, "value", mapping={"sheet": "february"}) == ["PR"]


def test_a_column_for_each_reader_and_endpoint(send, load):
    text = "case,1_response,2_response,1_size,2_size,1_other,2_other,week 6\nA,1,2,1,,9,9,9\n"
    stored = load(text, "endpoint reader value", mapping={"codes": {"value": {"1": "CR", "2": "PR"}}})
    assert stored == [("response", "1", "CR"), ("response", "2", "PR"), ("size", "1", "1")]
    report = send(text, mapping={"codes": {"value:response": {"1": "CR", "2": "PR"}}})
    assert report["skipped_by_cause"] == {"missing value": 1, "no endpoint other": 2}


@pytest.mark.parametrize(
    ("text", "mapping"),
    [
        ("subject,Rater 1,Rater 2\n1,3,4", {"constants": {"endpoint": "size"}}),
        ("subject,size (Rater 1),size (Rater 2)\n1,3,4", {}),
        ("subject,reader,size\n1,Rater 1,3\n1,Rater 2,4", {}),
        (
            "subject,x,y\n1,3,4",
            {"constants": {"endpoint": "size"}, "wide": {"x": {"reader": "Rater 1"}, "y": {"reader": "Rater 2"}}},
        ),
    ],
)
def test_other_wide_reads(load, text, mapping):
    stored = load(text, "endpoint reader value", mapping=mapping)
    assert stored == [("size", "Rater 1", "3"), ("size", "Rater 2", "4")]


def test_wide_outcomes_and_milestones(load):
    assert load("subject,month,MMSE,CDR-SB,note\n1,0,28,1.5,x", "measure value", "outcomes") == [
        ("CDR-SB", 1.5),
        ("MMSE", 28),
    ]
    text = "Charter start agreed,Charter signed,Database lock\n2026-01-05,2026-03-02,"
    assert load(text, "event", "milestones") == ["charter_signed", "charter_start_agreed"]


def test_a_mapped_column_must_be_in_the_file(send):
    assert (
        "“reviewer”, which the file lacks"
        in send(making.delimited(TABLE), mapping={"columns": {"reader": "reviewer"}})["said"]
    )


@pytest.mark.parametrize(
    "mapping",
    [
        "{",
        "[]",
        "[" * 100_000,
        {"colums": {}},
        {"columns": {"nope": "x"}},
        {"columns": {"reader": ["x"]}},
        {"columns": {"reader": "x"}, "constants": {"reader": "y"}},
        {"constants": {"reader": "\0"}},
        {"codes": {"role:x": {}}},
        {"wide": {"x": {"value": "1"}}},
        {"date_order": "ymd"},
    ],
    ids=lambda mapping: repr(mapping)[:40],
)
def test_a_bad_mapping_is_refused(mapping):
    with pytest.raises(Rejected) as refused:
        mappings.validate(mapping, DATASETS["reads"])
    assert refused.value.problems[0].column == "mapping"
