"""Tables of where the noise differs: between groups, comparisons, sides and methods."""

from collections.abc import Iterator, Sequence

from apps.metrics.declarations import METRICS
from apps.volumetry import bases, published, summaries
from apps.volumetry.shown import Shown, number
from apps.volumetry.tables import BRIEF, Heading, Line, Table, count

BREAKDOWNS = {
    "diagnosis": "Diagnosis",
    "vendor": "Vendor",
    "model": "Model",
    "site": "Site",
    "vendor_match": "Same or different vendor",
    "days_30": "Days apart, split at 30",
    "days_45": "Days apart, split at 45",
}
_ACROSS = {
    "Signed difference: ANOVA": "anova",
    "Signed difference: Kruskal–Wallis": "kruskal_signed",
    "Signed difference: Welch": "welch",
    "Unsigned difference: Kruskal–Wallis": "kruskal",
    "Unsigned difference: rank-sum": "rank_sum",
}
#: The metrics that these tables take from a group, or from two.
OF_GROUPS = (*summaries.BRIEF, "welch_p", "welch_mm3_p", "rank_sum_p", "rank_sum_mm3_p", "method_difference_p")
MANY_TESTS = "The p-values are not corrected for their number, so expect one in twenty below 0.05 by chance."


def groups(shown: Shown, basis: str, by: str) -> Table:
    tests = {"welch_p": "Welch, signed %", "rank_sum_p": "rank-sum, unsigned %"}
    names = shown.groups("rms_cv", basis, by)
    tests = tests if len(names) > 2 else {}
    headings = [Heading("Subjects"), *(Heading(line.label) for line in BRIEF)]
    table = Table(bases.label(basis), headings + [Heading("p against the rest", test) for test in tests.values()])
    for group in names:
        cells = [count(shown.get("rms_cv", basis, by, group)).removeprefix("n = ")]
        cells += [line.cell(shown, basis, by, group) for line in BRIEF]
        table.add(group, "", cells + [number(shown.get(test, basis, by, group)) for test in tests])
    return table


def _by_basis(title: str, shown: Shown, note: str = "") -> Table:
    return Table(title, [Heading(bases.label(basis)) for basis in shown.bases], note)


def _add_test(table: Table, shown: Shown, label: str, key: str, by: str = "", group: str = "") -> None:
    """The test on % and, where there is one, on mm³."""
    metrics = tuple(metric for metric in (f"{key}_p", f"{key}_mm3_p") if metric in METRICS)
    table.add(label, metrics[0], [Line("", metrics, " / ").cell(shown, basis, by, group) for basis in shown.bases])


def across_groups(shown: Shown, by: str) -> Table:
    table = _by_basis("Do the groups differ?", shown, f"Two p-values are on % and on mm³. {MANY_TESTS}")
    for label, key in _ACROSS.items():
        _add_test(table, shown, label, key, by)
    _add_test(table, shown, "Volume: ANOVA", "anova_volume", by)
    _add_test(table, shown, "Volume: Kruskal–Wallis", "kruskal_volume", by)
    for pair in dict.fromkeys(f.group for f in shown.all("welch_p", by=by) if by == "diagnosis" and "|" in f.group):
        _add_test(table, shown, f"{pair.replace('|', ' against ')}, signed: Welch", "welch", by, pair)
        _add_test(table, shown, f"{pair.replace('|', ' against ')}, unsigned: rank-sum", "rank_sum", by, pair)
    return table


def whole_study(shown: Shown) -> Table:
    table = _by_basis("Bias, normality and sides", shown, "Two p-values are on % and on mm³.")
    for label, key in {
        "Bias: Wilcoxon signed-rank": "bias",
        "Bias: t test": "bias_t",
        "Normality: Kolmogorov–Smirnov": "normality",
        "Equivalence: TOST": "tost",
        "Left against right, signed": "left_right_signed",
        "Left against right, unsigned": "left_right_unsigned",
    }.items():
        _add_test(table, shown, label, key)
    return table


def between_bases(shown: Shown) -> Table:
    metrics = ("sd_ratio", "pitman_rho", "pitman_p", "icc_difference_p")
    note = "The ratio is the second's SD over the first's. Pitman tests that, and Fisher's z the two ICCs."
    note += f" {published.PITMAN}" * shown.endpoint.is_published
    table = Table("Is one comparison noisier?", [Heading("n"), *(Heading(METRICS[m].title) for m in metrics)], note)
    for figure in shown.all("pitman_p"):
        one, other = map(bases.label, figure.basis.split(" vs "))
        cells = [Line("", (metric,)).cell(shown, figure.basis) for metric in metrics]
        table.add(f"{one} → {other}", "pitman_p", [f"{figure.n:,}", *cells])
    return table


def side_by_side(shown: Shown, rivals: Sequence[Shown]) -> Iterator[Table]:
    """For each other method, both methods' figures on the scans that both measured."""
    for rival in rivals:
        own, other = shown.endpoint.method, rival.endpoint.method
        headings = [Heading("n"), *(Heading(line.label) for line in BRIEF), Heading("p", "noise differs")]
        table = Table(f"{own} and {other} on the same scans", headings)
        for test in (f for f in shown.all("method_difference_p", by="shared_with") if f.group == other):
            for results, method, versus in ((shown, own, other), (rival, other, own)):
                cells = [line.cell(results, test.basis, "shared_with", versus) for line in BRIEF]
                p = number(test) if results is shown else ""
                table.add(f"{bases.label(test.basis)}: {method}", "", [f"{test.n:,}", *cells, p])
        yield table
