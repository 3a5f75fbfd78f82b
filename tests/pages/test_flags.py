"""Targets, and the flags that follow from them."""

import pytest

from apps.records.problems import Rejected
from tests.cast import reads_of

#: 30 of 100 subjects are discordant: Wilson's interval runs from 0.22 to 0.40.
READS = reads_of("response", R1=["SD", "PD"] * 50, R2=["PR"] * 30 + ["SD", "PD"] * 35)


def rate(trial):
    return trial.figure("adjudication_rate", endpoint="response", basis="subject")


@pytest.mark.parametrize(("target", "flag"), [(0.3, ""), (0.25, "amber"), (0.2, "red")])
def test_a_missed_target_is_amber_and_red_once_the_interval_misses_it_too(trial, target, flag):
    trial.write("reads", READS)
    assert (rate(trial).target, rate(trial).flag) == (None, "")
    trial.write("targets", [{"metric": "adjudication_rate", "target": target}])
    assert (rate(trial).target, rate(trial).flag) == (target, flag)


def test_an_endpoints_target_wins_and_an_empty_one_switches_it_off(trial):
    trial.write("reads", READS)
    trial.write(
        "targets",
        [{"metric": "adjudication_rate", "target": 0.1}, {"metric": "adjudication_rate", "endpoint": "Response"}],
    )
    assert (rate(trial).target, rate(trial).flag) == (None, "")


def test_too_few_cases_are_never_flagged(trial):
    trial.write("reads", reads_of("response", R1=["SD", "PD"] * 4, R2=["PD", "SD"] * 4))
    figure = trial.figure("kappa", endpoint="response")
    assert (figure.value, figure.status, figure.flag) == (-1, "few", "")


@pytest.mark.parametrize(
    "row", [{"metric": "kapa"}, {"metric": "adjudication_rate", "target": 30}, {"metric": "kappa", "endpoint": "sise"}]
)
def test_a_target_that_could_never_apply_is_refused(trial, row):
    with pytest.raises(Rejected):
        trial.write("targets", [row])
