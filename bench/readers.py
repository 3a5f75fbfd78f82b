"""The reader metrics, against the libraries that a biostatistician's script would use."""

import tracemalloc
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial

import krippendorff
import numpy as np
import pandas as pd
import pingouin
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa, to_table
from statsmodels.stats.proportion import proportion_confint

from apps.metrics.snapshot import Snapshot
from apps.reads.analysis import compute
from apps.stats import icc, kappa
from bench.measure import Row, timed
from bench.simulated_reads import RECIST, study

TODAY = date(2026, 1, 1)
Found = dict[tuple[str, str], tuple[float, float, float]]


def classified(table: np.ndarray) -> dict[str, float]:
    counts = to_table(table, bins=4)[0]
    return {
        "kappa": cohens_kappa(counts, return_results=False),
        "weighted_kappa": cohens_kappa(counts, wt="quadratic", return_results=False),
        "krippendorff_alpha": krippendorff.alpha(table.T, level_of_measurement="ordinal"),
    }


def pingouin_iccs(table: np.ndarray) -> pd.DataFrame:
    case, reader = np.indices(table.shape).reshape(2, -1)
    return pingouin.intraclass_corr(
        pd.DataFrame({"case": case, "reader": reader, "value": table.ravel()}), "case", "reader", "value"
    )


def measured(table: np.ndarray) -> dict[str, float]:
    """Without the interval alpha, for which krippendorff would build a matrix of all distinct values for each case."""
    (first, shared), (_, second) = np.cov(table.T, bias=True)
    found = dict(zip(("icc_oneway", "icc_agreement", "icc_consistency"), pingouin_iccs(table)["ICC"], strict=False))
    return found | {"ccc": 2 * shared / (first + second + np.diff(table.mean(axis=0))[0] ** 2)}


def script(snapshot: Snapshot) -> Found:
    """The main whole-study figures alone, with their intervals from a leave-one-subject-out loop."""
    found: Found = {}
    for endpoint, reads in snapshot["reads"].groupby("endpoint"):
        values = reads["value"].astype(float) if endpoint == "size" else reads["value"].map(RECIST.levels.index)
        wide = reads.assign(value=values).pivot(index=["subject", "visit"], columns="reader", values="value")
        table, subject = wide.to_numpy(), pd.factorize(wide.index.get_level_values("subject"))[0]
        coefficients: Callable[[np.ndarray], dict[str, float]] = measured if endpoint == "size" else classified
        count = subject.max() + 1
        left_out = np.arctanh(pd.DataFrame(coefficients(table[subject != one]) for one in range(count)))
        for metric, value in coefficients(table).items():
            margin = stats.t.ppf(0.975, count - 1) * np.sqrt((count - 1) * left_out[metric].var(ddof=0))
            found[endpoint, metric] = value, *np.tanh(np.arctanh(value) + np.array([-margin, margin]))
        differs = np.ptp(table, axis=1) > (0.2 * (1 + 1e-12) * table.mean(axis=1) if endpoint == "size" else 0)
        discordant = len(set(subject[differs]))
        found[endpoint, "adjudication_rate"] = (
            discordant / count,
            *proportion_confint(discordant, count, method="wilson"),
        )
    return found


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def run() -> Iterator[Row]:
    usual, found = study(1000, 2), {}
    theirs = timed(lambda: found.update(script(usual)), repeats=1)
    ours = {
        (r.endpoint, r.metric): r for r in compute(usual, TODAY).results if r.basis in ("inter", "subject") and not r.by
    }
    for key, figures in found.items():
        np.testing.assert_allclose(
            (ours[key].value, ours[key].low, ours[key].high), figures, atol=1e-8, err_msg=str(key)
        )
    work = "All reader metrics: 1,000 subjects × 10 visits × 2 readers × 3 endpoints"
    against = f"a statsmodels, pingouin and krippendorff script, for {len(found)} of the same figures"
    yield Row(work, timed(lambda: compute(usual, TODAY)), against, theirs, 20)

    for pool in (2, 40):
        small, large = (partial(compute, study(subjects, pool), TODAY) for subjects in (1000, 10_000))
        work = f"All reader metrics: 10,000 subjects, {pool} readers (peak {peak_megabytes(large):,.0f} MB)"
        against = f"1,000 subjects (peak {peak_megabytes(small):,.0f} MB)"
        yield Row(work, timed(large, repeats=1), against, timed(small, repeats=1), 15, is_floor=True)

    random = np.random.default_rng(11)
    sizes = random.normal(size=(100_000, 1)) + random.normal(0, 0.4, (100_000, 2))
    grades = np.digitize(sizes, [-1, 0, 1])
    first, second, weights = *grades.T, kappa.agreement_weights(4, "quadratic")
    yield Row(
        "Weighted kappa with its interval, 100,000 pairs",
        timed(lambda: kappa.cohen(first, second, weights), repeats=20),
        "statsmodels",
        timed(lambda: cohens_kappa(to_table(grades, bins=4)[0], wt="quadratic"), repeats=20),
        5,
    )
    yield Row(
        "Three ICCs with intervals, 100,000 subjects",
        timed(lambda: icc.of_table(sizes), repeats=10),
        "pingouin",
        timed(lambda: pingouin_iccs(sizes)),
        50,
    )
