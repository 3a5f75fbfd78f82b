"""Tables of enrichment."""

from collections.abc import Sequence

from apps.metrics.figures import Figure
from apps.volumetry import published
from apps.volumetry.shown import Enrichment, number, with_interval
from apps.volumetry.tables import Heading, Line, Table, count, mean_sd

_PERCENTILES = ("50", "25", "10")


def effects(shown: Enrichment, wholes: Sequence[Figure]) -> Table:
    """From the unenriched effect sizes, and beside them those at the usual cut-offs."""
    cutoffs = [figure for at in _PERCENTILES if (figure := shown.get("enrichment_cutoff", "", "percentile", at))]
    headings = [Heading("Unenriched"), *(Heading(f"{f.group}th percentile", f"≤ {f.value:,.0f} mm³") for f in cutoffs)]
    note = "Mean over SD of the change, with its 95% interval. The further from 0, the smaller the trial."
    table = Table("Effect size", headings, note)
    for whole in wholes:
        figures = [whole, *(shown.valued("effect_size", whole.basis, f.by, f.group) for f in cutoffs)]
        table.add(whole.basis, "effect_size", [f"{with_interval(f)}, n = {f.n:,}" if f else "" for f in figures])
    passing = Line("Pass the cut-off", ("pass_rate",))
    table.add(passing.label, "pass_rate", ["", *(passing.cell(shown, "", f.by, f.group) for f in cutoffs)])
    return table


def conversion(shown: Enrichment) -> Table:
    is_published = shown.endpoint.is_published
    headings = [Heading("Subjects"), Heading("Converted"), Heading("AUC", "95% interval")]
    headings += [Heading("AUC with added noise", label) for _, label, _ in shown.noises]
    headings += [Heading("FSL-FIRST", f"Cavedo 2017{noise}", True) for noise in ("", ", with 6.64%")] * is_published
    table, noisy = Table("Predicting conversion", headings), mean_sd("", "noise_auc")
    for figure in (figure for figure in shown.all("conversion_auc") if figure.value is not None):
        month = figure.basis
        cells = [count(figure).removeprefix("n = "), number(shown.get("conversion_rate", month)), with_interval(figure)]
        cells += [noisy.cell(shown, month, "measured_noise", basis) for basis, *_ in shown.noises]
        table.add(f"By month {month}", figure.metric, [*cells, *published.AUC[month] * is_published])
    return table
