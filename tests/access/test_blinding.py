import re

import pytest
from django.core.exceptions import PermissionDenied

from apps.accounts.models import AuditEvent
from apps.records.problems import Rejected
from apps.studies import grants
from tests.cast import RESPONSE, Trial, api, browser, reads_of

FIRST = ["PR", "PR", "SD", "SD", "PD", "PD", "CR", "SD", "PR", "PD", "SD"]
SECOND = ["PR", "SD", "SD", "SD", "PD", "SD", "CR", "SD", "PR", "PD", "PD"]
OF_THE_READS = {"kappa", "weighted_kappa", "icc_oneway", "icc_agreement", "icc_consistency", "ccc"} | {
    "adjudication_rate",
    "endorsement_rate",
    "disagreement_index",
}


@pytest.fixture
def read(trial):
    trial.write("reads", reads_of("response", Adams=FIRST, Baker=SECOND, Clark=FIRST[:4]))
    trial.write("reads", reads_of("size", Adams=range(10, 21), Baker=[v * 1.1 + v % 3 for v in range(10, 21)]))
    return trial


def test_the_blinded_get_only_the_allowed_metrics_rounded(cast, read):
    figures = [figure for figure in read.figures(cast.sponsor_admin) if figure.endpoint]
    assert {"kappa", "ccc", "adjudication_rate"} <= {figure.metric for figure in figures} <= OF_THE_READS
    assert all(number is None or number == round(number, 2) for f in figures for number in (f.value, f.low, f.high))
    exact = read.figure("kappa", endpoint="response").value
    assert read.figure("kappa", cast.sponsor_admin, endpoint="response").value == round(exact, 2) != exact


def test_pairs_come_as_sorted_stable_codes_and_only_from_five_subjects(cast, read):
    [pair] = read.figures(cast.sponsor_viewer, metric="kappa", by="pair")
    assert re.fullmatch(r"Reader \w\|Reader \w", pair.group)
    assert pair.group.split("|") == sorted(pair.group.split("|"))
    read.write("reads", reads_of("response", Aaron=FIRST[:2]))
    assert [f.group for f in read.figures(cast.sponsor_viewer, metric="kappa", by="pair")] == [pair.group]
    assert "Adams|Clark" in [figure.group for figure in read.figures(metric="kappa", by="pair")]


def test_a_filter_cannot_confirm_a_readers_name(cast, read):
    read.figures()
    url = f"{read.api_url}results/?group=Adams|Baker"
    assert read.api.get(url).json()["results"]
    assert api(cast.sponsor_viewer).get(url).json()["results"] == []


def test_a_two_level_kappa_is_given_as_its_band_alone(cast, trial):
    trial.write("endpoints", [{"key": "lesion", "scale": "nominal", "levels": ["yes", "no"]}])
    # Observed agreement 10/12 and chance 1/2, so kappa is 2/3.
    trial.write("reads", reads_of("lesion", R1=["yes"] * 6 + ["no"] * 6, R2=["yes"] * 5 + ["no"] * 6 + ["yes"]))
    figure = trial.figure("kappa", cast.sponsor_viewer, endpoint="lesion")
    assert (figure.value, figure.low, figure.high, figure.band) == (None, None, None, "strong")
    page = browser(cast.sponsor_viewer).get(f"{trial.url}agreement/?endpoint=lesion").text
    assert "Strong" in page
    assert not re.search(r"0\.6[67]", page)


def test_an_admin_of_the_manager_unblinds_one_person_and_it_is_audited(cast, read):
    url = f"{read.url}access/{cast.sponsor_editor.pk}/"
    for user in (cast.sponsor_admin, cast.cro_editor):
        assert browser(user).post(url, {"reason": "Mine"}).status_code == 403
    browser(cast.cro_admin).post(url, {"reason": "Independent statistician"})
    assert [read.access(user).unblinded for user in (cast.sponsor_editor, cast.sponsor_admin)] == [True, False]
    assert read.write("modalities", [{"modality": "CT"}], user=cast.sponsor_editor).counts["added"] == 1
    event = AuditEvent.objects.get(action="person.unblinded")
    assert (event.actor, event.study_id) == (cast.cro_admin, read.id)
    browser(cast.cro_admin).post(f"{url}?to=blinded", {"reason": "Left the team"})
    assert not read.access(cast.sponsor_editor).unblinded


def test_opening_a_study_unblinds_both_parties_and_nobody_else(cast, read):
    grants.set_open(access=read.access(cast.cro_admin), is_open=True, reason="Trial finished")
    assert api(cast.sponsor_viewer).get(f"{read.api_url}reads/").status_code == 200
    assert api(cast.rival).get(f"{read.api_url}reads/").status_code == 404
    assert AuditEvent.objects.filter(action="study.opened").exists()


def test_in_a_study_that_a_sponsor_manages_everyone_starts_blinded(cast):
    hosted = Trial(cast.sponsor_editor, cast.cro)
    hosted.write("endpoints", [RESPONSE])
    for user in (cast.sponsor_editor, cast.cro_editor):
        with pytest.raises(PermissionDenied):
            hosted.write("reads", reads_of("response", R1=FIRST), user=user)
    grants.set_unblinded(
        access=hosted.access(cast.sponsor_admin), person=cast.cro_editor, unblinded=True, reason="Reads"
    )
    assert hosted.write("reads", reads_of("response", R1=FIRST), user=cast.cro_editor).counts["added"] == 11
    # Either change could be used to probe what the blinding hides.
    for dataset, row in (
        ("endpoints", {**RESPONSE, "weights": "linear"}),
        ("targets", {"metric": "kappa", "target": 0.5}),
    ):
        with pytest.raises(Rejected):
            hosted.write(dataset, [row], reason="Probe")
