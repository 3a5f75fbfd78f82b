"""Tables that look plain to a person, and that a literal reading gets wrong."""

import io
from datetime import date

import openpyxl
import pytest

from tests.files import making

SIZE = {"constants": {"endpoint": "size"}}


def test_a_number_displayed_with_leading_zeros_keeps_them(load):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["subject", "age"])
    for row, (number, code) in enumerate([(7, "000"), (1234, "000"), (1002, r"00\-000"), (8, '"S"00'), (9, "0.00")], 2):
        book.active.append([number, 70])
        book.active.cell(row, 1).number_format = code
    book.save(file)
    assert load(file.getvalue(), "subject", "subjects") == ["007", "01-002", "1234", "9", "S08"]


def test_so_does_one_in_sas(load):
    file = making.xpt([["subject", "age"], [7.0, 70.0]], variable_format={"subject": "Z3."})
    assert load(file, "subject", "subjects") == ["007"]


def test_xpt_8_cut_between_rows_is_refused(send):
    file = making.xpt([["subject"], *([letter * 80] for letter in "abc")])
    start = file.index(b"OBSV8") + 28
    file = file[:start] + b"3".rjust(15).ljust(32) + file[start + 32 :]
    assert "cut short" in send(file[:-80], "subjects")["said"]
    assert send(file, "subjects")["added"] == 3


def test_dates_that_excel_swapped_are_caught(send, load):
    days = [date(2026, 3, 2), date(2026, 5, 2), date(2026, 7, 1), "13/02/2026"]
    file = making.xlsx(
        [["subject", "visit", "modality", "scan date"], *([n, "B", "CT", d] for n, d in enumerate(days))]
    )
    assert "swap days and months" in send(file, "exams")["said"]
    stored = load(file, "scan_date", "exams", mapping={"swapped": "yes"})
    assert stored == [date(2026, 1, 7), date(2026, 2, 3), date(2026, 2, 5), date(2026, 2, 13)]


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        (",,Amygdala,\nSubject,Method,Left,Right\na,FS,1500,1600\n", ["amygdala"] * 2),
        ("Subject,Method,Amygdala,Caudate\nSubject,Method,Left,Left\na,FS,1500,3600\n", ["amygdala", "caudate"]),
        ("Subject,Method,Left\na,FS,3500\na Total,FS,3500\nb,FS,3400\nMean (SD),FS,3450\nN,,2\n", ["hippocampus"] * 2),
    ],
    ids=["heading", "two rows", "subtotals"],
)
def test_headings_and_subtotals(load, text, stored):
    assert load(text, "structure", "volumes") == stored


def test_a_readers_other_columns_are_not_values(send, load):
    text = "Subject,R1 {0},R2 {0},R1 confidence,R2 confidence\n1,12,,,4\n"
    assert "“value” is required" in send(text.format("diameter"), mapping=SIZE)["said"]
    assert load(text.format("size"), "reader value", mapping=SIZE) == [("R1", "12")]


def test_a_title_that_is_both_a_synonym_and_an_endpoint(load):
    text = "Subject,Reader,Reader type,Response,Size\n1,A,Local,Stable disease (SD),-\n"
    text += "1,B,Central,PR - Partial response,9\n"
    assert load(text, "role value") == [("primary", "9"), ("primary", "PR"), ("site", "SD")]


def test_usual_words_in_other_datasets(load):
    assert load("PTID,Month,MMSE Total\na,bl,28\na,m06,27\n", "measure month", "outcomes") == [("MMSE", 0), ("MMSE", 6)]
    assert load("USUBJID,RFSTDTC,Diagnosis\n1,,MCI\n", "diagnosis", "subjects") == ["MCI"]
    text = "Protocol received,First read,Database lock\n2026-01-03,N/A,TBD\n"
    assert load(text, "event", "milestones") == ["protocol_received"]


def test_fsl_anats_file_name_is_no_subject(load):
    file = making.zipped({"s01.anat/first_results/T1_first_all_fast_firstseg.nii": making.labels()})
    assert load(file, "subject", "volumes") == ["s01"] * 2
