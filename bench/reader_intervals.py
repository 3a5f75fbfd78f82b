"""How often 95% intervals cover the truth, and whether the sample-size planner delivers, in seeded simulations."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from apps.stats import agreement_size, concordance, icc, kappa, rates
from apps.stats.estimate import Estimate

HEADER = "| Design | Figure | Truth | Rate | Target |\n|---|---|--:|--:|---|"
TRIALS = 2000
#: A reader's noise, in standard deviations of the truth: on categories, and on measurements.
NOISE = {"usual": (0.4, 0.4), "near perfect": (0.025, 0.1)}
CUTS = [-1.1, -0.2, 0.7]


def estimates(
    random: np.random.Generator, subjects: int, visits: int, noise: tuple[float, float]
) -> dict[str, Estimate]:
    """A subject's visits share half the variance of the truth and of each reader's error."""
    truth, *errors = (
        (random.normal(size=(3, subjects, 1)) + random.normal(size=(3, subjects, visits))) / 2**0.5
    ).reshape(3, -1)
    subject = np.repeat(np.arange(subjects), visits)
    a, b = (np.digitize(truth + noise[0] * error, CUTS) for error in errors)
    table = np.column_stack([truth + noise[1] * error for error in errors])
    return {
        "Kappa": kappa.cohen(a, b, np.eye(4), subject),
        "Weighted kappa": kappa.cohen(a, b, kappa.agreement_weights(4, "quadratic"), subject),
        "ICC(2,1)": icc.twoway(table, subject).agreement,
        "CCC": concordance.lin(*table.T, subject),
        "Discordance rate": rates.rate(a != b, subject),
    }


def coverage() -> Iterator[str]:
    for agreement, noise in NOISE.items():
        truth = estimates(np.random.default_rng(0), 2_000_000, 1, noise)
        for subjects, visits in ((30, 8), (200, 8), *([(30, 1), (200, 1)] if agreement != "usual" else [])):
            random = np.random.default_rng([subjects, visits])
            found = [estimates(random, subjects, visits, noise) for _ in range(TRIALS)]
            for name, true in truth.items():
                rate = np.mean(
                    [one[name].low is not None and one[name].low <= true.value <= one[name].high for one in found]
                )
                top = 0.97 if agreement == "usual" else 1
                target = f"{'93–97%' if top < 1 else '≥ 93%'}: {'met' if 0.93 <= rate <= top else '**missed**'}"
                design = f"{subjects} subjects × {visits}, {agreement}"
                yield f"| {design} | {name} | {true.value:.3f} | {rate:.1%} | {target} |"


def classified(shares: list[float], random: np.random.Generator, n: int) -> Estimate:
    cells = random.choice(len(shares) ** 2, n, p=agreement_size.kappa_table(0.8, shares).ravel())
    return kappa.cohen(*np.divmod(cells, len(shares)), np.eye(len(shares)))


def measured(reads: int, random: np.random.Generator, n: int) -> np.ndarray:
    return 2 * random.normal(size=(n, 1)) + random.normal(size=(n, reads))  # 4 / (4 + 1) = 0.8


def planner() -> Iterator[str]:
    designs: dict[str, tuple[agreement_size.Design, Callable[[np.random.Generator, int], Estimate]]] = {
        f"Kappa, shares {':'.join(map(str, shares))}": (agreement_size.for_kappa(shares), partial(classified, shares))
        for shares in ([50, 50], [85, 15], [10, 30, 40, 20])
    }
    designs["CCC"] = agreement_size.for_ccc(), lambda random, n: concordance.lin(*measured(2, random, n).T)
    for k in (2, 3):
        designs[f"ICC, {k} reads"] = (
            agreement_size.for_icc(k),
            lambda random, n, k=k: icc.oneway(np.arange(n * k) // k, measured(k, random, n).ravel()),
        )
    for name, (design, estimate) in designs.items():
        random, n = np.random.default_rng(8), agreement_size.to_tell_apart(design, 0.4, 0.8, 0.8)
        power = np.mean([(estimate(random, n).low or 0) > 0.4 for _ in range(TRIALS)])
        yield f"| Planner: {n} cases tell 0.8 from 0.4 | {name} | 0.800 | {power:.1%} | power of about 80% |"
        n = agreement_size.for_width(design, 0.8, 0.2)
        width = np.median([one.high - one.low for one in (estimate(random, n) for _ in range(TRIALS // 4))])
        yield f"| Planner: {n} cases for a width of 0.2 | {name} | 0.800 | {width:.3f} | median width of about 0.2 |"


def run() -> Iterator[str]:
    yield from coverage()
    yield from planner()
