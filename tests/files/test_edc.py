from datetime import date
from functools import partial

import pytest

from tests.files.making import odm, record

pytestmark = pytest.mark.one_database
MAPPING = {"columns": {"reader": "WHO", "value": "RESP"}, "constants": {"endpoint": "response"}}
DATED = MAPPING | {"columns": MAPPING["columns"] | {"scan_date": "SCANNED"}}


@pytest.fixture
def feed(load):
    return partial(load, columns="subject reader value", mapping=MAPPING, reason="The EDC's feed")


@pytest.mark.parametrize(
    ("change", "left"),
    [
        (record("01", 2, RESP="PD"), [("01", "A", "PR"), ("01", "B", "PD")]),
        (record("01", 2, WHO="C"), [("01", "A", "PR"), ("01", "C", "SD")]),
        (record("01", 2, RESP=None), [("01", "A", "PR")]),
        (record("01", 2, WHO=None), [("01", "A", "PR")]),
        (record("01", 2, action="Remove"), [("01", "A", "PR")]),
        ('<SubjectData SubjectKey="01" TransactionType="Remove"/>', []),
        ('<SubjectData SubjectKey="01" x:SubjectName="1A"/>', [("1A", "A", "PR"), ("1A", "B", "SD")]),
    ],
    ids=["value", "key", "value removed", "key removed", "line removed", "subject removed", "subject renamed"],
)
def test_tomorrows_feed_changes_part_of_todays_record(feed, change, left):
    feed(odm(record("01", 1, WHO="A", RESP="PR"), record("01", 2, WHO="B", RESP="SD"), kind="Snapshot"))
    assert feed(odm(change)) == left


def test_a_record_can_arrive_item_by_item(feed):
    assert feed(odm(record("01", RESP="PR"))) == []
    assert feed(odm()) == []
    assert feed(odm(record("01", WHO="A"))) == [("01", "A", "PR")]


def test_a_feed_leaves_alone_what_it_does_not_touch(trial, feed):
    feed(odm(record("01", 1, WHO="A", RESP="PR"), record("01", 2, WHO="B", RESP="SD")))
    by_hand = {"subject": "01", "visit": "WEEK6", "endpoint": "response", "reader": "A", "value": "CR"}
    trial.write("reads", [by_hand], reason="Corrected by hand")
    assert feed(odm(record("01", 2, RESP="PD"))) == [("01", "A", "CR"), ("01", "B", "PD")]


def test_items_join_from_a_forms_heading_and_from_the_visits_other_forms(load):
    first = odm(
        record("01", group="HEAD", WHO="A"),
        record("01", RESP="PR"),
        record("01", form="SCAN", SCANNED="03 FEB 2026"),
        record("01", visit="WEEK12", WHO="A", RESP="SD"),
    )
    assert load(first, "value scan_date", mapping=DATED) == [("PR", date(2026, 2, 3)), ("SD", None)]
    second = odm(record("01", form="SCAN", SCANNED="04 FEB 2026"))
    assert load(second, "value scan_date", mapping=DATED, reason="Feed") == [("PR", date(2026, 2, 4)), ("SD", None)]


def test_one_exam_does_not_borrow_anothers_quality(load):
    file = odm(
        record("01", 1, modality="CT"),
        record("01", 2, modality="MRI"),
        record("01", form="QC", modality="CT", quality="pass"),
    )
    assert load(file, "modality quality", "exams") == [("CT", "pass"), ("MRI", "")]


def test_code_lists_typed_items_and_repeated_events(load):
    design = (
        '<Study><ItemDef OID="RESP"><CodeListRef CodeListOID="R"/></ItemDef>'
        '<CodeList OID="R"><CodeListItem CodedValue="2">'
        "<Decode><TranslatedText>Partial response</TranslatedText></Decode></CodeListItem></CodeList></Study>"
    )
    subject = record("SS_1", about='x:StudySubjectID="001"', WHO="A").replace(
        '"WEEK6"', '"UNS" StudyEventRepeatKey="2"'
    )
    subject = subject.replace("</ItemGroupData>", '<ItemDataInteger ItemOID="RESP">2</ItemDataInteger></ItemGroupData>')
    file = odm(subject, kind="Snapshot", design=design)
    assert load(file, "subject visit value", mapping=MAPPING) == [("001", "UNS #2", "PR")]


def test_an_error_names_the_line_of_its_record(send):
    report = send(odm(record("01", WHO="A", RESP="PR"), record("02", WHO="A", RESP="?")), mapping=MAPPING)
    assert [error["row"] for error in report["errors"]] == [4]


def test_redcap_events_and_repeating_instruments(load):
    text = (
        "pid,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,age,SCANNED,WHO,RESP\n"
        "1,enrol_arm_1,,,61,,,\n1,week_6_arm_1,,,,2026-02-03,,\n"
        "1,week_6_arm_1,read,1,,,A,PR\n1,week_6_arm_1,read,2,,,B,SD\n1,week_12_arm_1,read,1,,,A,PD\n"
    )
    assert load(text, "subject visit value scan_date", mapping=DATED) == [
        ("1", "week_12_arm_1", "PD", None),
        ("1", "week_6_arm_1", "PR", date(2026, 2, 3)),
        ("1", "week_6_arm_1", "SD", date(2026, 2, 3)),
    ]
    assert load(text, "subject age", "subjects") == [("1", 61)]


def test_redcap_gives_a_subjects_items_at_several_events(load):
    text = "pid,redcap_event_name,age,diagnosis\n1,screen_arm_1,70,\n1,base_arm_1,,MCI\n1,m6_arm_1,,\n"
    assert load(text, "subject age diagnosis", "subjects") == [("1", 70, "MCI")]


def test_a_query_or_an_unmapped_item_undoes_no_correction(trial, feed):
    feed(odm(record("01", WHO="A", RESP="PR"), record("02", WHO="A", RESP="SD")))
    key = {"visit": "WEEK6", "endpoint": "response", "reader": "A"}
    trial.write("reads", [key | {"subject": "01", "value": "CR"}], [key | {"subject": "02"}], reason="By hand")
    query = record("01", RESP="").replace('Value=""', 'TransactionType="Upsert"')
    assert feed(odm(query, record("02", NOTE="seen"))) == [("01", "A", "CR")]
    assert feed(odm(record("01", RESP="PR"))) == [("01", "A", "PR")]


@pytest.mark.parametrize("is_audit_trail", [False, True])
def test_a_late_feed_takes_its_place_in_time(feed, is_audit_trail):
    def made(day, *records):
        if not is_audit_trail:
            return odm(*records).replace(b"FileType", b'CreationDateTime="2026-02-0%dT10:00:00" FileType' % day)
        stamp = f"<AuditRecord><DateTimeStamp>2026-02-0{day}T10:00:00</DateTimeStamp></AuditRecord>"
        return odm(*records, stamp).replace(b"StudyOID", b'x:AuditSubCategoryName="Entered" StudyOID')

    feed(made(1, record("09", WHO="A", RESP="NE"), record("01", WHO="A", RESP="PR")))
    feed(made(3, record("01", RESP="PD")))
    late = made(2, record("01", RESP="SD"), record("01", 2, WHO="B", RESP="CR"))
    assert feed(late) == [("01", "A", "PD"), ("01", "B", "CR"), ("09", "A", "NE")]
    assert feed(made(4, record("01", WHO="C")))[:2] == [("01", "B", "CR"), ("01", "C", "PD")]


def test_what_openclinica_flags_as_removed_is_not_read(feed):
    line = record("02", WHO="A", RESP="PR").replace("<ItemGroupData", '<ItemGroupData x:Removed="Yes"')
    form = record("03", WHO="A", RESP="PR").replace("<FormData", '<FormData x:Status="invalid"')
    assert feed(odm(record("01", WHO="A", RESP="SD"), line, form, kind="Snapshot")) == [("01", "A", "SD")]


def test_an_item_in_two_units_is_refused(send):
    def sized(subject, unit):
        item = f'<ItemData ItemOID="RESP" Value="2"><MeasurementUnitRef MeasurementUnitOID="{unit}"/></ItemData>'
        return record(subject, WHO="A").replace("</ItemGroupData>", f"{item}</ItemGroupData>")

    mapping = MAPPING | {"constants": {"endpoint": "size"}}
    assert "several units: cm, mm" in send(odm(sized("01", "mm"), sized("02", "cm")), mapping=mapping)["said"]
    assert send(odm(sized("01", "16.mm"), sized("02", "23.mm")), mapping=mapping)["added"] == 2
