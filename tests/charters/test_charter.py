from datetime import timedelta

import pytest
from django.utils import timezone

from apps.records.problems import Rejected

#: Young and Conklin's start and signature, with a protocol and two review rounds around them.
EXAMPLE = [
    ("protocol_received", "", "28APR08"),
    ("charter_start_agreed", "", "25APR08"),
    ("charter_sent", "0.1", "16MAY08"),
    ("charter_returned", "0.1", "06JUN08"),
    ("charter_sent", "0.2", "20JUN08"),
    ("charter_signed", "1", "30JUN08"),
]


def enter(trial, *milestones, **options):
    trial.write("milestones", [dict(zip(("event", "version", "date"), m, strict=True)) for m in milestones], **options)
    return {(f.metric, f.basis): f for f in trial.figures()}


def values(figures, *metrics, basis=""):
    return [figures[metric, basis].value for metric in metrics]


def ago(days):
    return timezone.localdate() - timedelta(days)


@pytest.mark.validates("charter_weeks", oracle="Young and Conklin's example: 66 days, 9.4 weeks", tolerance=1e-12)
def test_time_to_sign_is_not_moved_by_later_versions(empty_trial):
    figures = enter(empty_trial, *EXAMPLE, ("charter_signed", "2.0", "2009-01-15"))
    assert figures["charter_weeks", ""].value == pytest.approx(66 / 7, abs=1e-12)
    assert figures["charter_weeks", ""].text == "9.4 weeks"


@pytest.mark.validates(
    "charter_sponsor_weeks",
    "charter_cro_weeks",
    "charter_review_rounds",
    "charter_revisions",
    "protocol_late_days",
    oracle="Worked example",
    tolerance=1e-12,
)
def test_the_time_is_split_by_who_held_the_draft(empty_trial):
    figures = enter(
        empty_trial, *EXAMPLE, ("charter_sent", "1.1", "2009-01-05"), ("charter_signed", "2.0", "2009-01-15")
    )
    # The sponsor: 3 days for the protocol, 21 for the first draft and 10 for the second.
    assert values(figures, "charter_sponsor_weeks", "charter_cro_weeks") == pytest.approx([34 / 7, 32 / 7], abs=1e-12)
    assert values(figures, "charter_review_rounds", "charter_revisions", "protocol_late_days") == [2, 1, 3]


def test_the_split_is_undefined_without_drafts(empty_trial):
    figures = enter(empty_trial, EXAMPLE[1], ("charter_signed", "", "30JUN08"))
    assert values(figures, "charter_weeks", "charter_sponsor_weeks") == [66 / 7, None]


@pytest.mark.validates("charter_open_weeks", oracle="Worked example", tolerance=0)
def test_an_unsigned_charter_has_an_open_clock(empty_trial):
    figures = enter(empty_trial, ("charter_start_agreed", "", ago(140)), ("charter_sent", "0.1", ago(105)))
    assert values(figures, "charter_weeks", "charter_open_weeks") == [None, 20]
    assert values(figures, "charter_sponsor_weeks", "charter_cro_weeks", basis="open") == [15, 5]
    assert figures["charter_open_weeks", ""].flag == "red"


def test_a_studys_target_for_time_to_sign_applies_to_the_open_clock(empty_trial):
    empty_trial.write("targets", [{"metric": "charter_weeks", "target": 18}])
    assert enter(empty_trial, ("charter_start_agreed", "", ago(140)))["charter_open_weeks", ""].flag == "amber"


def test_cancellation_stops_the_clock_and_its_flag(empty_trial):
    figure = enter(empty_trial, ("charter_start_agreed", "", ago(400)), ("cancelled", "", ago(260)))[
        "charter_open_weeks", ""
    ]
    assert (figure.value, figure.flag) == (20, "")


def test_a_locked_study_with_no_signature_is_missing_data(empty_trial):
    figures = enter(empty_trial, ("charter_start_agreed", "", ago(400)), ("database_lock", "", ago(10)))
    assert ("charter_open_weeks", "") not in figures
    assert "missing" in figures["charter_weeks", ""].reason


@pytest.mark.validates("signed_before_first_patient", "signed_before_first_read", oracle="Worked example", tolerance=0)
def test_whether_the_signature_came_in_time(empty_trial):
    figures = enter(empty_trial, *EXAMPLE, ("first_patient_in", "", "29JUN08"), ("first_read", "", "30JUN08"))
    assert values(figures, "signed_before_first_patient", "signed_before_first_read") == [0, 1]
    assert figures["signed_before_first_patient", ""].flag == "amber"


@pytest.mark.parametrize(
    ("milestone", "words"),
    [
        (("charter_signed", "1.0", "24APR08"), "on or after “Charter start agreed”, which is 25 Apr 2008"),
        (("charter_start_agreed", "", "01JUL08"), "on or before “Charter signed (1.0)”"),
        (("charter_returned", "0.1", "15MAY08"), "on or after “Draft sent to sponsor (0.1)”"),
        (("charter_returned", "0.7", "21JUN08"), "needs “Draft sent to sponsor (0.7)”"),
        (("charter_signed", "2.0", "29JUN08"), "on or after “Charter signed (1.0)”"),
        (("charter_signed", "final", "01JUL08"), "such as 1.0"),
        (("first_read", "", "2099-01-01"), "future"),
    ],
)
def test_impossible_orders_are_refused(empty_trial, milestone, words):
    enter(empty_trial, *EXAMPLE)
    with pytest.raises(Rejected) as rejected:
        enter(empty_trial, milestone, reason="Test")
    assert any(found.row == 1 and words in found.message for found in rejected.value.problems)


def test_a_sent_draft_cannot_be_withdrawn_from_under_its_return(empty_trial):
    enter(empty_trial, *EXAMPLE)
    with pytest.raises(Rejected):
        empty_trial.write("milestones", withdraw=[{"event": "charter_sent", "version": "0.1"}], reason="Test")


def test_the_timeline_takes_a_date_and_offers_the_next_step(empty_trial):
    page = f"{empty_trial.url}charter/"
    empty_trial.browser.post(page, {"event": "charter_sent", "version": "0.1", "date": "16MAY08"})
    assert "Draft returned to CRO (0.1)" in [step.label for step in empty_trial.browser.get(page).context["waiting"]]
    assert (
        "must be on or after"
        in empty_trial.browser.post(page, {"event": "charter_returned", "version": "0.1", "date": "1MAY08"}).text
    )


def test_a_revision_cannot_be_signed_before_the_version_that_it_revises(trial):
    signed = [{"event": "charter_signed", "version": v, "date": d} for v, d in (("1", "1MAR24"), ("1.1", "1FEB24"))]
    with pytest.raises(Rejected) as refused:
        trial.write("milestones", signed)
    assert [(found.row, found.column) for found in refused.value.problems] == [(2, "date")]
