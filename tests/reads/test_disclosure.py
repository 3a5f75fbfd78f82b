import pytest

from tests.cast import RESPONSE, reads_of
from tests.reads.cast import courses, verdicts

RESPONDERS = [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1]]


def two_readers(endpoint, one, other, *more):
    """40 subjects at one level or the other, on 4 of whom the readers differ, and then any more."""
    first = [one] * 12 + [other] * 28
    return reads_of(endpoint, A=[*first, *more], B=[*first[2:], one, one, *more])


def coefficients(cast, trial, **filters):
    shown = trial.figures(cast.sponsor_viewer, basis="inter", **filters)
    return {(f.metric, f.band if (f.value, f.low, f.high) == (None, None, None) else "value") for f in shown}


@pytest.mark.parametrize("more", [(), ("PD",), ("NE",) * 10], ids=["unused", "rare", "off scale"])
def test_kappa_is_a_band_where_in_effect_two_levels_occur(cast, trial, more):
    trial.write("reads", two_readers("response", "PR", "SD", *more))
    assert coefficients(cast, trial) == {("kappa", "outstanding" if len(more) > 1 else "strong")}
    assert trial.figure("weighted_kappa", endpoint="response").value is not None


def test_a_third_level_in_real_use_brings_the_values_back(cast, trial):
    trial.write("reads", two_readers("response", "PR", "SD", *["PD"] * 5))
    assert coefficients(cast, trial) == {("kappa", "value"), ("weighted_kappa", "value")}


def test_weights_that_merge_levels_into_two_count_as_two_levels(cast, trial):
    trial.write("endpoints", [RESPONSE | {"weights": RESPONDERS}], reason="Charter")
    trial.write("reads", two_readers("response", "PR", "SD", *["PD"] * 5))
    assert coefficients(cast, trial) == {("kappa", "outstanding")}


def test_a_measurement_with_two_values_gets_bands_and_no_ccc(cast, trial):
    trial.write("reads", two_readers("size", 1, 0))
    assert coefficients(cast, trial) == {(f"icc_{form}", "good") for form in ("oneway", "agreement", "consistency")}


def test_a_pair_that_used_two_levels_gets_a_band_though_the_study_used_more(cast, trial):
    others = [None] * 40 + ["CR", "PD", "SD"] * 4
    trial.write("reads", two_readers("response", "PR", "SD") + reads_of("response", C=others, D=others))
    pairs = trial.figures(cast.sponsor_viewer, metric="kappa", by="pair")
    assert {figure.n: figure.value for figure in pairs} == {40: None, 12: 1}


def test_weighted_kappas_n_does_not_count_recurrences_for_the_blinded(cast, trial):
    trial.write("reads", two_readers("response", "PD", "NED"))
    assert trial.figure("weighted_kappa", endpoint="response").n == 10
    assert {figure.n for figure in trial.figures(cast.sponsor_viewer, endpoint="response")} == {40}


@pytest.mark.parametrize(
    ("trigger", "basis"),
    [(["subject"], "subject"), (["progression"], "progression"), (["progression", "response_date"], "trigger")],
)
def test_of_the_rates_on_outcomes_the_blinded_get_only_the_triggers(cast, trial, trigger, basis):
    trial.write("endpoints", [RESPONSE | {"trigger": trigger}], reason="Charter")
    trial.write("reads", courses(A=["PR PD"] * 6, B=["SD SD"] * 6))
    trial.write("adjudications", verdicts("A"))
    shown = trial.figures(cast.sponsor_viewer, metric__contains="adjudicat")
    assert {(f.metric, f.basis) for f in shown} == {("adjudication_rate", b) for b in ("subject", "timepoint", basis)}
