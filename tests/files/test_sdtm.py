from datetime import date

import pytest

from apps.imports import reading
from apps.records.datasets import DATASETS
from tests.cast import Trial
from tests.files import making

pytestmark = pytest.mark.one_database
CENTRAL = "INDEPENDENT ASSESSOR"
RS = {"STUDYID": "P1", "USUBJID": "01", "RSTESTCD": "OVRLRESP", "RSCAT": "RECIST 1.1", "RSSTRESC": "PR"} | {
    "RSMETHOD": "NA",
    "RSEVAL": CENTRAL,
    "RSEVALID": "R1",
    "RSACPTFL": "NA",
    "VISIT": "WEEK 6",
    "RSDTC": "2026-02-03",
}
TR = {"USUBJID": "01", "TRGRPID": "TARGET", "TRSTRESU": "mm", "TREVAL": CENTRAL, "TREVALID": "R1", "VISIT": "BASE"}


def table(usual, rows):
    rows = [usual | row for row in rows]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def rs(*rows):
    return making.delimited(table(RS, rows))


def tr(*rows):
    """Each row is a lesion, a test, a size and what else differs."""
    return making.delimited(
        table(TR, [{"TRLNKID": a, "TRTESTCD": b, "TRSTRESC": c} | dict(*d) for a, b, c, *d in rows])
    )


@pytest.fixture(autouse=True)
def endpoints(trial):
    sizes = [{"key": key, "scale": "continuous"} for key in ("SUMDIAM", "LDIAM")]
    trial.write("endpoints", [{"key": "OVRLRESP", "preset": "recist-1.1"}, *sizes])


def test_the_evaluator_gives_the_role_and_the_reader(load):
    file = rs(
        {"RSACPTFL": "Y"}, {"RSEVAL": "INVESTIGATOR", "RSEVALID": "NA", "RSDTC": "2026-02"}, {"RSEVALID": "ADJUDICATOR"}
    )
    assert load(file, "reader role accepted scan_date") == [
        ("ADJUDICATOR", "adjudicator", None, date(2026, 2, 3)),
        ("INVESTIGATOR", "site", None, None),
        ("R1", "primary", True, date(2026, 2, 3)),
    ]


def test_tests_without_an_endpoint_are_skipped_and_offered(trial, send):
    file = rs({}, {"RSTESTCD": "TRGRESP"})
    assert send(file)["skipped_by_cause"] == {"no endpoint TRGRESP": 1}
    [offer] = reading.read("rs", file, DATASETS["reads"], {}, trial.access()).understood["missing_endpoints"]
    assert (offer["key"], offer["preset"]) == ("TRGRESP", "recist-1.1")


def test_a_file_with_no_test_that_fits_names_what_it_holds(send, load):
    file = rs({"RSTESTCD": "HAMD101"})
    assert "It holds: HAMD101" in send(file)["said"]
    assert load(file, "endpoint", mapping={"codes": {"endpoint": {"HAMD101": "response"}}}) == ["response"]


def test_other_criteria_never_reach_an_endpoint_by_its_test_code(send, load):
    immune = {"RSCAT": "iRECIST", "RSSTRESC": "NE"}
    assert "OVRLRESP iRECIST" in send(rs(immune))["said"]
    assert load(rs({}, immune), "endpoint value") == [("OVRLRESP", "PR")]


def test_two_methods_for_one_scan_are_two_endpoints(trial, load):
    trial.write("endpoints", [{"key": "OVRLRESP PET-CT", "scale": "nominal", "levels": "CMR, PMR"}])
    pet = {"RSCAT": "LUGANO", "RSMETHOD": "PET-CT", "RSSTRESC": "CMR"}
    assert load(rs(pet, pet | {"RSMETHOD": "CT", "RSSTRESC": "PR"}), "endpoint value") == [("OVRLRESP PET-CT", "CMR")]


def test_a_method_that_differs_by_subject_is_one_endpoint(load):
    assert load(rs({"RSMETHOD": "CT"}, {"RSMETHOD": "MRI", "USUBJID": "02"}), "endpoint") == ["OVRLRESP"] * 2


def test_one_label_on_two_dates_is_two_visits_for_every_reader(load):
    file = rs(
        {"RSDTC": "2026-05-04", "RSSTRESC": "PD"}, {}, {"RSEVALID": "R2", "RSDTC": "2026-05-05", "RSSTRESC": "SD"}
    )
    assert load(file, "visit reader value") == [
        ("WEEK 6 (2026-05-04)", "R1", "PD"),
        ("WEEK 6 (2026-05-04)", "R2", "SD"),
        ("WEEK 6", "R1", "PR"),
    ]


def test_a_file_for_another_study_is_caught(cast, send):
    Trial(cast.cro_editor, cast.sponsor, code="OTHER")
    assert "another of your studies" in send(rs({"STUDYID": "OTHER"}))["said"]
    assert "several studies" in send(rs({}, {"STUDYID": "P2", "USUBJID": "02"}))["said"]
    assert send(rs({}))["added"] == 1
    assert "earlier ones were for P1" in send(rs({"STUDYID": "P2"}))["said"]
    assert send(rs({}, {"STUDYID": "P2", "USUBJID": "02"}))["skipped_by_cause"] == {"another study": 1}
    assert send(rs({"STUDYID": "P2", "USUBJID": "02"}), mapping={"study": "P2"})["added"] == 1


def sums(load, file, **options):
    return [row[1:] for row in load(file, "endpoint visit value", **options) if row[0] == "SUMDIAM"]


def test_one_readers_lesion_is_not_anothers(load):
    stored = load(tr(("T1", "LDIAM", 10), ("T1", "LDIAM", 30, {"TREVALID": "R2"})), "endpoint lesion value")
    assert stored == [
        ("LDIAM", "T1 (R1)", "10"),
        ("LDIAM", "T1 (R2)", "30"),
        ("SUMDIAM", "", "10"),
        ("SUMDIAM", "", "30"),
    ]


def test_a_sum_takes_a_nodes_short_axis_and_only_whole_sets_of_targets(load):
    file = tr(
        ("T1", "LDIAM", 2.1, {"TRSTRESU": "cm"}),
        ("T2", "LDIAM", 30),
        ("T2", "SAXIS", 16),
        ("NT1", "LDIAM", 99, {"TRGRPID": "NON-TARGET"}),
        ("T1", "LDIAM", 20, {"VISIT": "LACKING"}),
        ("T1.1", "LDIAM", 5, {"VISIT": "SPLIT"}),
        ("T1.2", "LDIAM", 6, {"VISIT": "SPLIT"}),
        ("T2", "SAXIS", 12, {"VISIT": "SPLIT"}),
    )
    assert sums(load, file) == [("BASE", "37"), ("SPLIT", "23")]


def test_nodes_come_from_tu_or_from_the_user(send, load):
    both = tr(("T1", "LDIAM", 20), ("T1", "LPERP", 10), ("T2", "LDIAM", 30), ("T2", "LPERP", 16))
    assert "zip with its TU" in send(both)["said"]
    assert load(both, "endpoint", mapping={"nodes": "unknown"}) == ["LDIAM"] * 2
    tu = "USUBJID,TUTESTCD,TULNKID,TULOC\n01,TUMIDENT,T1,LIVER\n01,TUMIDENT,T2,AXILLARY LYMPH NODE\n"
    assert sums(load, making.zipped({"tr.csv": both, "tu.csv": tu})) == [("BASE", "36")]
    assert sums(load, both, mapping={"nodes": "none"}, reason="No nodes") == [("BASE", "50")]


def test_the_offered_endpoint_takes_the_sums(trial, load):
    trial.write("endpoints", withdraw=[{"key": "SUMDIAM"}], reason="Not yet")
    file = tr(("T1", "LDIAM", 20, {"TRCAT": "RECIST 1.1"}))
    [offer] = reading.read("tr", file, DATASETS["reads"], {}, trial.access()).understood["missing_endpoints"]
    trial.write("endpoints", [{"key": offer["key"], "preset": offer["preset"]}])
    assert sums(load, file) == [("BASE", "20")]


def test_sizes_are_settled_before_they_are_converted_and_summed(load):
    file = tr(
        ("T1", "LDIAM", "2,325", {"TRSTRESU": "cm", "TRSTRESN": ""}),
        ("T2", "LDIAM", "10,5", {"TRSTRESN": ""}),
        ("T3", "LDIAM", "TOO SMALL TO MEASURE", {"TRSTRESN": 5}),
    )
    assert sums(load, file) == [("BASE", "38.75")]


def test_rs_merged_with_dm_is_still_rs(load):
    assert load(rs({"DOMAIN": "RS", "SUBJID": "1", "SITEID": "7", "SEX": "F"}), "value") == ["PR"]


def test_a_correction_of_one_lesion_is_not_the_sum(load):
    assert sums(load, tr(("T1", "LDIAM", 20), ("T2", "LDIAM", 30))) == [("BASE", "50")]
    assert sums(load, tr(("T1", "LDIAM", 9, {"VISIT": "LATER"}))) == [("BASE", "50")]
    assert sums(load, tr(("T1", "LDIAM", 21)), reason="Measured again") == [("BASE", "50")]


def test_a_files_own_sum_stands(load):
    assert sums(load, tr(("T1", "LDIAM", 20), ("NA", "SUMDIAM", 21))) == [("BASE", "21")]


def test_dm_gives_subjects_and_no_reads(send, load):
    header = ["USUBJID", "SUBJID", "RFSTDTC", "SITEID", "AGE", "AGEU", "SEX", "ARM"]
    dm = making.xpt(
        [header, ["A-1", "1", "", "007", 0.0, "YEARS", "F", "x"], ["A-2", "2", "", "", 30, "MONTHS", "M", "y"]], 5
    )
    assert load(dm, "subject site age sex", "subjects") == [("A-1", "007", 0, "F"), ("A-2", "", 2.5, "M")]
    assert "Import it as subjects" in send(dm)["said"]
