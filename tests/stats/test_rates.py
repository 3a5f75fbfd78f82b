import numpy as np
import pytest
from scipy import special
from statsmodels.stats.proportion import proportion_confint

from apps.stats import rates
from tests.stats.tables import plain_jackknife


@pytest.mark.validates("adjudication_rate", oracle="statsmodels' Wilson interval", tolerance=1e-9)
@pytest.mark.parametrize(("events", "n"), [(0, 12), (12, 12), (1, 30), (167, 321)])
def test_wilson_interval(events, n):
    found = rates.rate(np.arange(n) < events)
    assert (found.value, found.low, found.high) == pytest.approx(
        (events / n, *proportion_confint(events, n, method="wilson")), abs=1e-9
    )


@pytest.mark.validates("adjudication_rate", oracle="A leave-one-subject-out loop on the logit scale", tolerance=1e-9)
def test_repeated_visits_get_the_jackknife():
    random = np.random.default_rng(1)
    subjects = np.arange(240) // 6
    events = random.random(240) < random.beta(2, 4, 40)[subjects]
    found = rates.rate(events, subjects)
    expected = plain_jackknife(lambda kept: events[kept].mean(), subjects, special.logit, special.expit)
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)
    assert (found.n, found.subjects) == (240, 40)


def test_nothing_to_count_is_undefined_rather_than_zero():
    assert rates.rate([]).value is None
