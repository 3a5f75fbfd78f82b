"""The reproducibility analysis: Wolz 2014, and the first half of Cavedo 2017."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from itertools import combinations
from typing import Any

import numpy as np

from apps.metrics.results import Detail, Output, Result
from apps.metrics.snapshot import Snapshot
from apps.stats import thinning
from apps.stats.estimate import Estimate, Floats, undefined
from apps.stats.repeatability import REPEATABILITY, root_mean_square
from apps.volumetry import bases, context, contrasts, many_scanners, quality, summaries
from apps.volumetry.comparisons import Pairs, all_pairs, days_spanned, travels, with_whole, without_small_sites
from apps.volumetry.scans import Series, all_series, as_mean

NO_REPEATS = "No subject has two scans of one visit, on one scanner or on two."
_BENCHMARKED = ("unsigned_diff_pct", "signed_diff_pct", "rms_cv", "repeatability_pct", "icc_agreement", "failure_rate")
_HEADLINES = {("repeatability_pct", bases.RETEST), ("signed_diff_pct", bases.FIELD), ("failure_rate", "")}
_JUDGED_IN_GROUPS = ("noise_atrophy_ratio",)


def compute(snapshot: Snapshot, today: date) -> Output:
    everything = [(series, all_pairs(series.scans, "total")) for series in all_series(snapshot)]
    output = Output()
    for series, designs in everything:
        rivals = [
            (other.method, pairs)
            for other, theirs in everything
            if other is not series and other.structure == series.structure
            for pairs in theirs
        ]
        own = Output()
        quality.add_failures(own, series)
        quality.add_oddities(own, series)
        for side in series.sides:
            _Side(own, series, side).add([replace(pairs, side=side) for pairs in designs], rivals)
        for result in own.results:
            _rank(result, series)
        if series.has_mean:
            total = series.endpoint("total")
            own.results += [as_mean(r, series) for r in own.results if r.endpoint == total and _has_mean(r)]
        output.results += own.results
        output.details += own.details
    return output


def _has_mean(result: Result) -> bool:
    return result.metric not in ("failure_rate", "identical_repeats", "gross_asymmetries")


def _rank(result: Result, series: Series) -> None:
    """Only one side is judged and headlined, or each finding would be made four times."""
    leads = result.endpoint == series.endpoint(series.sides[0]) or not _has_mean(result)
    result.has_target &= leads and (not result.by or result.metric in _JUDGED_IN_GROUPS)
    if result.metric == "tost_p":
        result.has_target &= bases.kind(result.basis) != bases.RETEST
    if leads and not result.by and result.value is not None:
        result.headline = (result.metric, bases.kind(result.basis)) in _HEADLINES
        if result.metric in _BENCHMARKED:
            result.comparison = result.endpoint.replace("|", " ")


class _Side:
    """Adds one endpoint's results."""

    def __init__(self, output: Output, series: Series, side: str) -> None:
        self.output, self.series, self.side, self.scans = output, series, side, series.scans
        self.endpoint = series.endpoint(side)

    def add(self, designs: Sequence[Pairs], rivals: Sequence[tuple[str, Pairs]]) -> None:
        people = self.scans["person"].nunique()
        count = Estimate(float(self.scans[self.side].count()), n=len(self.scans), subjects=people)
        self._put([("scan_count", count)])
        self._put([("equivalence_margin_pct", summaries.plain(self.series.options.margin_pct, people))])
        used = [pairs.used() for pairs in designs]
        for pairs, design in zip(used, designs, strict=True):
            self._add_comparison(pairs, design.left_out())
            if bases.kind(pairs.basis) == bases.RETEST:
                self._add_repeatability(design)
            for method, theirs in rivals:
                if theirs.basis == pairs.basis:
                    found = contrasts.between_methods(design, replace(theirs, side=self.side))
                    self._put(found, basis=pairs.basis, by="shared_with", group=method)
        for one, other in combinations((pairs for pairs in used if pairs.basis != bases.SCANNER), 2):
            self._add_between_bases(*contrasts.same_subjects(one, other))
        if (visits := travels(self.scans)).shape[1] > 2:
            for estimates, labels in many_scanners.figures(self.scans, self.side, visits):
                self._put(estimates, basis=bases.SCANNER, **labels)
        elif visits.shape[1] == 2:
            self.output.details.append(Detail("scanners", {"scanner": list(visits)}, self.endpoint))
        elif not designs:
            self._put([("repeatability_pct", undefined(NO_REPEATS, 0, people))], basis=bases.RETEST)

    def _put(self, estimates: Iterable[tuple[str, Estimate]], **labels: Any) -> None:
        for metric, estimate in estimates:
            self.output.add(metric, estimate, endpoint=self.endpoint, **labels)

    def _add_comparison(self, pairs: Pairs, left_out: Pairs) -> None:
        basis, margin = pairs.basis, self.series.options.margin_pct
        groups, lost = without_small_sites(pairs.groups(), pairs.of("person")), left_out.groups()
        for by, group, own in with_whole(groups, len(pairs)):
            excluded = len(lost.get(by, {}).get(group, ()) if by else left_out)
            summary = summaries.in_full(pairs.volumes[:, own], margin)
            self._put(summary, out_of=len(own) + excluded, basis=basis, by=by, group=group)
        for by, members in groups.items():
            for group, metric, test in contrasts.across_groups(pairs, by, members):
                self._put([(metric, test)], basis=basis, by=by, group=group)
        for metric, share, labels in context.shares(self.series, pairs, groups["diagnosis"]):
            self._put([(metric, share)], basis=basis, **labels)
        if bases.kind(basis) != bases.RETEST:
            self._add_days(pairs, pairs.days_apart)
        if self.side == "total" and {"left", "right"} <= set(self.series.sides):
            self._put(contrasts.between_sides(pairs), basis=basis)
        self.output.details.append(Detail("volume_pairs", _points(pairs), self.endpoint, basis))

    def _add_repeatability(self, design: Pairs) -> None:
        """From every set of repeats, at every visit."""
        sets = self.scans[self.side].groupby(self.scans["session"]).agg(["count", "mean", "std"])
        repeats, mean, sd = sets.to_numpy()[design.of("session")].T
        usable = ~design.of("spoilt") & (repeats > 1) & (mean > 0)
        cvs, repeats, kept = 100 * sd[usable] / mean[usable], repeats[usable], design[usable]
        people = kept.of("person")
        self._add_days(kept, days_spanned(self.scans, "session")[kept.first])
        for by, group, own in with_whole(without_small_sites(kept.groups(), people), len(kept)):
            found = root_mean_square(cvs[own], (repeats[own] - 1).sum(), REPEATABILITY, len(set(people[own])))
            self._put(
                [("repeatability_pct", found)],
                by=by,
                group=group,
                basis=design.basis,
                out_of=None if by else len(design),
            )

    def _add_days(self, pairs: Pairs, days: Floats) -> None:
        if len(dated := pairs[~np.isnan(days)]):
            longest = Estimate(float(np.nanmax(days)), n=len(dated), subjects=len(dated.earliest()), method="Maximum")
            self._put([("days_apart", longest)], basis=pairs.basis)

    def _add_between_bases(self, one: Pairs, other: Pairs) -> None:
        basis, groups = f"{one.basis} vs {other.basis}", without_small_sites(other.groups(), other.of("person"))
        for by, group, own in with_whole(groups, len(one)) if len(one) else ():
            found = contrasts.between_bases(one.volumes[:, own], other.volumes[:, own])
            self._put(found, basis=basis, by=by, group=group)


def _points(pairs: Pairs) -> dict[str, list[Any]]:
    pairs = pairs[thinning.plotted(*pairs.volumes)]
    first, second = pairs.volumes.round(6).tolist()
    return {name: pairs.of(name).tolist() for name in ("subject", "diagnosis")} | {"first": first, "second": second}
