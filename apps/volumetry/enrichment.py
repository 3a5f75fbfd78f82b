"""The enrichment analysis: the second half of Cavedo 2017, after Yu 2014."""

from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from apps.metrics.results import Detail, Output
from apps.metrics.snapshot import Snapshot
from apps.stats import enrichment, roc
from apps.stats.estimate import Estimate, Floats, undefined
from apps.stats.rates import rate
from apps.volumetry import bases
from apps.volumetry.comparisons import Pairs, all_pairs
from apps.volumetry.scans import Series, all_series, as_mean
from apps.volumetry.summaries import plain

PERCENTILES = range(1, 51)
HORIZONS = (12, 24, 36)
NOISE_LEVELS = range(11)
BAND_DRAWS, AUC_DRAWS = 1_000, 10_000
#: How far from the outcome month an assessment may be.
WINDOW = 6
SEED = 2017
MOST_ROC_POINTS = 400
NO_NOISE = "Fewer than two target subjects have a repeated scan, and the volumetry settings give no noise."


def compute(snapshot: Snapshot, today: date) -> Output:
    output = Output()
    for series in all_series(snapshot):
        designs = all_pairs(series.scans, "total")
        changes = _changes(snapshot["outcomes"], series.options.outcome_month)
        # The first scan of each subject is the first visit's, at the lowest field strength.
        firsts = series.scans.drop_duplicates("person").set_index("subject")
        for side in series.sides:
            people = snapshot["subjects"].set_index("subject").sort_index()
            people = people.join(firsts[["icv", side]].rename(columns={side: "volume"}))
            start = len(output.results)
            _Side(output, series, side, people).add([replace(pairs, side=side) for pairs in designs], changes)
            if side == "total" and series.has_mean:
                output.results += [as_mean(result, series) for result in output.results[start:]]
    return output


def _changes(outcomes: pd.DataFrame, month: float) -> dict[str, pd.Series]:
    """By measure, each subject's assessment nearest the month, less that at month 0. A tie takes the earlier."""
    keys = ["measure", "subject"]
    later = outcomes.assign(distance=(outcomes["month"] - month).abs().round(9))
    later = later[(later["distance"] <= WINDOW) & (later["month"] > 0)].sort_values(["distance", "month"])
    both = later.drop_duplicates(keys).merge(outcomes[outcomes["month"] == 0], on=keys, suffixes=("", "_before"))
    change = (both["value"] - both["value_before"]).set_axis(both["subject"])
    return {
        measure: change[(both["measure"] == measure).to_numpy()] for measure in sorted(outcomes["measure"].unique())
    }


class _Side:
    """Adds one endpoint's results. Where an input is missing, the figures that need it say which."""

    def __init__(self, output: Output, series: Series, side: str, people: pd.DataFrame) -> None:
        self.output, self.options, self.endpoint = output, series.options, series.endpoint(side)
        names = people["diagnosis"].unique()
        is_control = people["diagnosis"].isin(list(filter(self.options.is_control, names)))
        self.target_names = list(filter(self.options.is_target, names))
        self.cutoffs = np.empty(0)
        people = people.assign(adjusted=np.nan)
        self.lacking = self._adjust(people, is_control)
        self.targets = people[people["diagnosis"].isin(self.target_names)]
        self.adjusted = self.targets["adjusted"].to_numpy()
        if not self.lacking and np.isnan(self.adjusted).all():
            self.lacking = _lacking(self.targets, f"the target diagnosis, {self.options.target}")

    def _put(self, metric: str, estimate: Estimate, **labels: Any) -> None:
        self.output.add(metric, estimate, endpoint=self.endpoint, **labels)

    def _adjust(self, people: pd.DataFrame, is_control: pd.Series) -> str:
        """Fill in `adjusted` and add the cut-offs, or say what is missing."""
        known = people[["volume", "age", "icv"]].notna().all(axis=1)
        own, controls = people[known], is_control[known].to_numpy()
        fit = enrichment.adjust(own["volume"].to_numpy(), own[["age", "icv"]].to_numpy() / [1, 1000], controls)
        if fit is None:
            reason = _lacking(people[is_control], f"the control diagnosis, {self.options.control}")
            self._put("enrichment_cutoff", undefined(reason), out_of=int(is_control.sum()))
            return reason
        people.loc[known, "adjusted"] = fit.values
        self.cutoffs = np.percentile(fit.values[controls], PERCENTILES)
        n, out_of = int(controls.sum()), int(is_control.sum())
        for metric, slope in zip(("age_slope", "icv_slope"), fit.slopes, strict=True):
            self._put(metric, plain(slope, n, "Least squares, in controls"), out_of=out_of)
        for percentile, cutoff in zip(PERCENTILES, self.cutoffs, strict=True):
            self._put("enrichment_cutoff", plain(cutoff, n, "Linear interpolation"), out_of=out_of, **_at(percentile))
        return ""

    def add(self, designs: list[Pairs], changes: dict[str, pd.Series]) -> None:
        setup = {name: [getattr(self.options, name)] for name in ("control", "target", "outcome_month")}
        self.output.details.append(Detail("enrichment_setup", setup | {"lacking": [self.lacking]}, self.endpoint))
        noises = self._add_noises(designs)
        for measure, change in changes.items():
            self._add_effect_sizes(measure, change.reindex(self.targets.index).to_numpy(), noises.get(bases.RETEST))
        if not changes:
            self._put("effect_size", undefined("The study has no outcomes."))
        for horizon in HORIZONS:
            self._add_conversion(horizon, noises)
        values = self.adjusted[~np.isnan(self.adjusted)]
        for percentile, cutoff in zip(PERCENTILES, self.cutoffs, strict=True) if not self.lacking else ():
            self._put("pass_rate", rate(values <= cutoff), out_of=len(self.targets), **_at(percentile))
            for basis, noise in noises.items():
                chances = enrichment.crossing_chances(values, cutoff, noise / 100)
                self._put("eligibility_change", plain(chances.mean(), len(values)), basis=basis, **_at(percentile))
                if len(passed := chances[values <= cutoff]):
                    self._put("eligibility_loss", plain(passed.mean(), len(passed)), basis=basis, **_at(percentile))

    def _add_noises(self, designs: list[Pairs]) -> dict[str, float]:
        """The SDs of the targets' signed % differences: on one scanner at the lowest field, and between fields."""
        found: dict[str, Estimate] = {}
        if self.options.noise_pct is not None:
            found[bases.RETEST] = plain(self.options.noise_pct, len(self.targets), "Given in the settings")
        for design in designs:
            pairs = design.used()
            own = pairs.signed_pct[np.isin(pairs.of("diagnosis"), self.target_names)]
            if len(own) > 1 and design.basis != bases.SCANNER:
                found.setdefault(bases.kind(design.basis), plain(own.std(ddof=1), len(own), bases.label(design.basis)))
        for basis, noise in ({bases.RETEST: undefined(NO_NOISE)} | found).items():
            self._put("enrichment_noise_pct", noise, basis=basis)
        return {basis: noise.value or 0.0 for basis, noise in found.items()}

    def _add_effect_sizes(self, measure: str, change: Floats, noise: float | None) -> None:
        assessed = ~np.isnan(change)
        whole = enrichment.effect_size(change[assessed & self.targets["volume"].notna().to_numpy()])
        if not len(self.targets):
            whole = undefined(_lacking(self.targets, f"the target diagnosis, {self.options.target}"))
        elif whole.n < 2:
            span = f"month 0 and within {WINDOW} months of month {self.options.outcome_month:g}"
            whole = replace(whole, reason=f"Fewer than two scanned target subjects were assessed at {span}.")
        self._put("effect_size", whole, out_of=len(self.targets), basis=measure)
        usable = assessed & ~np.isnan(self.adjusted)
        if not usable.any():
            return
        values, change = self.adjusted[usable], change[usable]
        for percentile, cutoff in zip(PERCENTILES, self.cutoffs, strict=True):
            labels = {"out_of": int((self.adjusted <= cutoff).sum()), "basis": measure, **_at(percentile)}
            self._put("effect_size", enrichment.effect_size(change[values <= cutoff]), **labels)
        if noise is None:
            return
        bands = enrichment.noise_bands(values, change, self.cutoffs, noise / 100, BAND_DRAWS, SEED)
        for metric, band in zip(("noise_effect_size", "noise_effect_size_sd"), bands, strict=True):
            for percentile, cutoff, value in zip(PERCENTILES, self.cutoffs, band, strict=True):
                n = int((values <= cutoff).sum())
                found = plain(value, n, f"{BAND_DRAWS:,} draws")
                if np.isnan(value):
                    found = undefined("Too few subjects pass this cut-off in too many draws.", n, n)
                self._put(metric, found, basis=measure, **_at(percentile))

    def _add_conversion(self, horizon: int, noises: dict[str, float]) -> None:
        converted, followed = (self.targets[name].to_numpy() for name in ("conversion_month", "followup_month"))
        known = ~np.isnan(self.adjusted)
        cases = self.adjusted[known & (converted <= horizon)]
        others = self.adjusted[known & ((converted > horizon) | (np.isnan(converted) & (followed >= horizon)))]
        labels = {"out_of": len(self.targets), "basis": str(horizon)}
        area = roc.auc(cases, others)
        if area.value is None:
            lacking = f"is known to be free of dementia at month {horizon}: that takes a follow-up month"
            lacking = lacking if len(cases) else f"has a conversion month of {horizon} or less"
            self._put("conversion_auc", replace(area, reason=self.lacking or f"No target subject {lacking}."), **labels)
            return
        self._put("conversion_auc", area, **labels)
        self._put("conversion_rate", rate(np.arange(area.n) < len(cases)), **labels)
        self.output.details.append(Detail("roc", _roc(cases, others), self.endpoint, str(horizon)))
        places = [("noise", str(level)) for level in NOISE_LEVELS] + [("measured_noise", basis) for basis in noises]
        levels = [level / 100 for level in (*NOISE_LEVELS, *noises.values())]
        for (by, group), draws in zip(places, roc.noisy_aucs(cases, others, levels, AUC_DRAWS, SEED), strict=True):
            spread = draws.std(ddof=1) if np.ptp(draws) else 0
            for metric, value in (("noise_auc", draws.mean()), ("noise_auc_sd", spread)):
                self._put(metric, plain(value, area.n, f"{AUC_DRAWS:,} draws"), by=by, group=group, **labels)


def _at(percentile: int) -> dict[str, Any]:
    return {"by": "percentile", "group": str(percentile)}


def _lacking(people: pd.DataFrame, diagnosis: str) -> str:
    if not len(people):
        return f"No subject has {diagnosis}. Add it under Subjects, or name another in the volumetry settings."
    inputs = {"volume": "a first scan that passed", "age": "an age", "icv": "an ICV"}
    if missing := [words for column, words in inputs.items() if people[column].isna().all()]:
        return f"No subject with {diagnosis}, has {' or '.join(missing)}."
    return f"Too few subjects with {diagnosis}, have a volume, an age and an ICV, or their ages or ICVs don't vary."


def _roc(cases: Floats, others: Floats) -> dict[str, list[float]]:
    columns = roc.curve(cases, others)
    kept = np.unique(np.linspace(0, len(columns[0]) - 1, MOST_ROC_POINTS).round().astype(int))
    names = ("cutoff", "false_positive", "true_positive")
    return {name: column[kept].round(6).tolist() for name, column in zip(names, columns, strict=True)}
