"""What must hold for any data, however degenerate."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from apps.stats import concordance, differences, icc, kappa, rates
from tests.stats.tables import long_form


@st.composite
def studies(draw):
    """A cases × readers table of whole numbers from 0 to 3, each case's subject, and a seed."""
    cases, readers = draw(st.integers(1, 14)), draw(st.integers(2, 4))
    table = draw(arrays(np.intp, (cases, readers), elements=st.integers(0, 3)))
    return table, np.arange(cases) // draw(st.integers(1, 3)), np.random.default_rng(draw(st.integers(0, 99)))


def measured(table, subjects):
    case, reader, value = long_form(table.astype(float))
    return [
        icc.oneway(case, value, subjects),
        *icc.twoway(table, subjects),
        concordance.overall(case, reader, value, subjects),
        *([concordance.lin(*table.T, subjects)] if table.shape[1] == 2 else []),
    ]


def classified(table, subjects):
    case = np.repeat(np.arange(len(table)), table.shape[1])
    found = [rates.rate(np.ptp(table, axis=1) > 0, subjects)]
    for weights in (kappa.agreement_weights(4), kappa.agreement_weights(4, "quadratic")):
        found.append(kappa.fleiss(case, table.ravel(), weights, subjects))
        found += [kappa.cohen(*table.T, weights, subjects)] if table.shape[1] == 2 else []
    return found


def numbers(estimates):
    return np.array([(e.value, e.low, e.high) for e in estimates], float)


def same(first, second):
    return numbers(first) == pytest.approx(numbers(second), abs=1e-6, nan_ok=True)


@given(studies())
def test_row_order_and_readers_labels_change_nothing(study):
    table, subjects, random = study
    rows, readers = random.permutation(len(table)), random.permutation(table.shape[1])
    relabelled = random.permutation(50)[subjects[rows]]
    for estimates in (measured, classified):
        assert same(estimates(table, subjects), estimates(table[rows][:, readers], relabelled))


@given(studies(), st.sampled_from([(1e-3, 0), (25.4, 0), (1, 1e6), (1.8, 32)]))
def test_a_change_of_unit_changes_no_coefficient(study, unit):
    table, subjects, _ = study
    assert same(measured(table, subjects), measured(table * unit[0] + unit[1], subjects))


@given(studies())
def test_swapping_readers_mirrors_the_limits(study):
    table, subjects, _ = study
    forward = numbers(differences.limits_of_agreement(table[:, 0], table[:, 1], subjects))
    backward = numbers(differences.limits_of_agreement(table[:, 1], table[:, 0], subjects))
    assert -backward[[0, 2, 1]][:, [0, 2, 1]] == pytest.approx(forward, abs=1e-6, nan_ok=True)


@settings(max_examples=150)
@given(studies())
def test_an_estimate_is_explained_or_lies_in_an_interval_of_some_width(study):
    table, subjects, _ = study
    for found in measured(table, subjects) + classified(table, subjects):
        if found.value is None:
            assert found.reason
        else:
            assert np.isfinite(found.value)
            assert found.value <= 1 + 1e-12
            assert found.low is None or found.low - 1e-12 <= found.value <= found.high + 1e-12
            assert found.low is None or found.high - found.low > 1e-9
