"""The papers' simulations beside plain loops, and whole cohorts through a real server."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from apps.stats import enrichment, roc
from apps.volumetry.enrichment import AUC_DRAWS, BAND_DRAWS, NOISE_LEVELS, PERCENTILES
from bench.measure import Row, timed
from bench.studies import Rows, cohorts, load
from bench.trials import DATABASES, portal_on
from tests.servers import Api

TARGETS = 287
#: The loop over scikit-learn takes minutes, so it is timed on this many draws and scaled up.
PEER_DRAWS = 100
#: As many as FreeSurfer's aseg table has beside the hippocampus, counting left and right as one.
OTHER_STRUCTURES = 22


def aucs(subjects: int) -> Row:
    random, noises = np.random.default_rng(0), [level / 100 for level in NOISE_LEVELS]
    converts = random.random(subjects) < 0.4
    volumes = random.normal(6700 - 800 * converts, 1000)

    def loop() -> None:
        for noise in noises:
            for _ in range(PEER_DRAWS):
                roc_auc_score(converts, -volumes * (1 + noise * random.standard_normal(subjects)))

    ours = timed(lambda: roc.noisy_aucs(volumes[converts], volumes[~converts], noises, AUC_DRAWS, 0))
    work = f"AUC under noise: {AUC_DRAWS:,} draws at {len(noises)} levels, {subjects:,} subjects"
    target = 300 if subjects == TARGETS else None
    return Row(work, ours, "A loop over `roc_auc_score`", timed(loop, 1) * AUC_DRAWS / PEER_DRAWS, target)


def bands(subjects: int) -> Row:
    random = np.random.default_rng(0)
    volumes, changes = random.normal(6400, 1000, subjects), random.normal(-2, 3, subjects)
    cutoffs = np.percentile(random.normal(7500, 800, 227), PERCENTILES)

    def loop() -> tuple[np.ndarray, np.ndarray]:
        effects = np.empty((BAND_DRAWS, len(cutoffs)))
        for draw in range(BAND_DRAWS):
            noisy = volumes * (1 + 0.0304 * random.standard_normal(subjects))
            for at, cutoff in enumerate(cutoffs):
                kept = changes[noisy <= cutoff]
                effects[draw, at] = kept.mean() / kept.std(ddof=1)
        return effects.mean(axis=0), effects.std(axis=0, ddof=1)

    ours = timed(lambda: enrichment.noise_bands(volumes, changes, cutoffs, 0.0304, BAND_DRAWS, 0), 5)
    work = f"Enrichment bands: {BAND_DRAWS:,} draws at {len(cutoffs)} cut-offs, {subjects:,} subjects"
    return Row(work, ours, "A NumPy loop", timed(loop, 2), 30 if subjects == TARGETS else None)


def analysis(api: Api, datasets: dict[str, Rows]) -> float:
    """From a change that every analysis depends on, to current results."""
    study, margins = load(api, datasets), iter(range(1, 10))
    api.results(study, "metric=none")

    def change() -> None:
        api.call(
            f"studies/{study}/volumetry_settings/", {"rows": [{"margin_pct": next(margins)}], "reason": "Benchmark"}
        )
        api.results(study, "metric=none")

    return timed(change, 2)


def run() -> Iterator[Row]:
    for subjects in (TARGETS, 10 * TARGETS):
        yield aucs(subjects)
        yield bands(subjects)
    usual = cohorts(1)
    others = [row | {"structure": f"other-{at}"} for at in range(OTHER_STRUCTURES) for row in usual["volumes"]]
    for database in DATABASES:
        with portal_on(database) as (_, api):
            base, against = analysis(api, usual), f"The papers' {len(usual['subjects'])} subjects"
            larger = analysis(api, cohorts(10))
            yield Row(f"Both papers, all sides, ten times the cohort, {database}", larger, against, base, 15, True)
            whole = analysis(api, usual | {"volumes": usual["volumes"] + others})
            yield Row(f"Both papers, beside FreeSurfer's other structures, {database}", whole, against, base, 1.5, True)
