"""The tables of the volumetry pages, laid out as in the papers."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from django.utils.safestring import SafeString

from apps.metrics.figures import Figure
from apps.metrics.results import FEW
from apps.records.downloads import csv_link
from apps.volumetry import bases, diagnoses, published, verdict
from apps.volumetry.shown import Shown, number, with_interval

NOTHING = "—"


class Heading(NamedTuple):
    label: str
    note: str = ""
    is_published: bool = False


@dataclass
class Table:
    title: str
    headings: Sequence[Heading]
    note: str = ""
    #: Each row's label, the metric whose definition it links to, and its cells.
    rows: list[tuple[str, str, Sequence[str]]] = field(default_factory=list)

    def add(self, label: str, metric: str, cells: Sequence[str]) -> None:
        """Add the row, unless the study itself has nothing in it."""
        if any(cell for cell, heading in zip(cells, self.headings, strict=True) if not heading.is_published):
            self.rows.append((label, metric, cells))

    @property
    def lines(self) -> list[tuple[str, str, str]]:
        """The rows, with their cells as HTML. A bracketed interval goes beneath its figure."""
        kinds = ["published" * heading.is_published for heading in self.headings]
        return [(label, metric, SafeString("".join(map(_cell, kinds, cells)))) for label, metric, cells in self.rows]

    @property
    def csv(self) -> str:
        header = ["", *(", ".join(filter(None, heading[:2])) for heading in self.headings)]
        return csv_link(header, ([label, *cells] for label, _, cells in self.rows))


def _cell(kind: str, text: str) -> str:
    """Without `format_html`, which takes ten times as long, on a page with a thousand cells."""
    figure, bracket, rest = html.escape(text).partition(" (")
    return f'<td class="{kind}">{figure} <span>{bracket}{rest}</span></td>'


class Line(NamedTuple):
    label: str
    metrics: tuple[str, ...]
    #: Between the metrics' values. With none, the one metric is given with its interval.
    joint: str = ""
    #: The test across groups that goes with it.
    test: str = ""

    def cell(self, shown: Shown, *labels: str) -> str:
        figures = [shown.get(metric, *labels) for metric in self.metrics]
        text = self.joint.join(filter(None, map(number, figures))) if self.joint else with_interval(figures[0])
        return text or (NOTHING if any(figures) else "")


def mean_sd(label: str, key: str, test: str = "") -> Line:
    return Line(label, (key, f"{key}_sd"), " ± ", test)


BRIEF = (
    mean_sd("Signed difference, %", "signed_diff_pct"),
    mean_sd("Unsigned difference, %", "unsigned_diff_pct"),
    Line("RMS CV, %", ("rms_cv",)),
    Line("ICC(2,1)", ("icc_agreement",)),
)


def _quartiles(key: str) -> Line:
    return Line("\N{EM SPACE}quartiles", (f"{key}_q1", f"{key}_median", f"{key}_q3"), " / ")


def _paper_lines(first: str, second: str) -> list[Line]:
    return [
        mean_sd(f"{first}, mm³", "first_volume", "kruskal_volume_p"),
        mean_sd(f"{second}, mm³", "second_volume"),
        Line("Equivalence (TOST) p", ("tost_p",)),
        mean_sd("Signed difference, mm³", "signed_diff", "kruskal_signed_mm3_p"),
        _quartiles("signed_diff"),
        Line("\N{EM SPACE}Wilcoxon p", ("bias_mm3_p",)),
        mean_sd("Signed difference, %", "signed_diff_pct", "kruskal_signed_p"),
        _quartiles("signed_diff_pct"),
        Line("\N{EM SPACE}Wilcoxon p", ("bias_p",)),
        Line("\N{EM SPACE}limits of agreement", ("loa_low_pct", "loa_high_pct"), " to "),
        mean_sd("Unsigned difference, mm³", "unsigned_diff", "kruskal_mm3_p"),
        _quartiles("unsigned_diff"),
        mean_sd("Unsigned difference, %", "unsigned_diff_pct", "kruskal_p"),
        _quartiles("unsigned_diff_pct"),
        Line("RMS CV, %", ("rms_cv",)),
        _quartiles("rms_cv"),
        Line("Repeatability, %", ("repeatability_pct",)),
        Line("R²", ("r_squared",)),
        Line("ICC(2,1)", ("icc_agreement",)),
        Line("ICC(3,1)", ("icc_consistency",)),
        Line("CCC", ("ccc",)),
    ]


def count(figure: Figure | None) -> str:
    if figure is None:
        return ""
    left_out = f", {figure.excluded:,} left out" if figure.excluded else ""
    return f"n = {figure.n:,}{left_out}{', too few to judge' if figure.status == FEW else ''}"


def _papers(shown: Shown, basis: str) -> Sequence[published.Paper]:
    return published.PAPERS if shown.endpoint.is_published and basis in published.BASES else ()


def _published(papers: Sequence[published.Paper]) -> list[Heading]:
    return [Heading(paper.method, paper.source, is_published=True) for paper in papers]


def comparison(shown: Shown, basis: str) -> Table:
    """Wolz's tables 2 and 3, and Cavedo's 2 to 4."""
    columns = [("", ""), *(("diagnosis", group) for group in shown.groups("rms_cv", basis, "diagnosis"))]
    headings = [Heading(group or "All", count(shown.get("rms_cv", basis, by, group))) for by, group in columns]
    tested, papers = shown.get("kruskal_p", basis, "diagnosis") is not None, _papers(shown, basis)
    headings += [Heading("p", "Kruskal–Wallis")] * tested + _published(papers)
    notes = [verdict.repeatability(shown, basis), "Means ± SD, or with their 95% interval."]
    table = Table(bases.label(basis), headings)
    for line in _paper_lines(*shown.scan_names(basis)):
        cells = [line.cell(shown, basis, *column) for column in columns]
        cells += [number(shown.get(line.test, basis, "diagnosis"))] * tested
        table.add(line.label, line.metrics[0], cells + [paper.figure(line.metrics[0], basis) for paper in papers])
    table.note = " ".join([*notes, *_slips(table)]).strip()
    return table


def _slips(table: Table) -> list[str]:
    printed = "".join(cell for *_, cells in table.rows for cell in cells)
    return [f"{mark} {slip}" for mark, slip in published.SLIPS.items() if mark in printed]


def beside_the_papers(shown: Shown) -> Table:
    """Each diagnosis that the papers have too, on each comparison that they made."""
    compared = [basis for basis in shown.bases if _papers(shown, basis)]
    sources = [("This study", False), *((paper.method, True) for paper in published.PAPERS)]
    headings = [Heading(name, bases.label(basis), printed) for basis in compared for name, printed in sources]
    table = Table("By diagnosis, beside the papers", headings)
    groups = diagnoses.in_order(figure.group for figure in shown.all("rms_cv", by="diagnosis"))
    for group, line in product(filter(diagnoses.stage, groups), BRIEF):
        metric, stage, cells = line.metrics[0], diagnoses.stage(group), []
        for basis in compared:
            cells += [line.cell(shown, basis, "diagnosis", group)]
            cells += [paper.figure(metric, basis, stage) for paper in published.PAPERS]
        table.add(f"{group}: {line.label}", metric, cells)
    table.note = " ".join(["LEAP is from Wolz 2014, and FSL-FIRST from Cavedo 2017.", *_slips(table)])
    return table


def in_context(shown: Shown) -> Table:
    """The figures of both papers' discussions."""
    note = "Noise is the mean unsigned difference, and bias the mean signed one between field strengths."
    table = Table("Noise in context", [Heading(bases.label(basis)) for basis in shown.bases], note)

    def add(label: str, metric: str, by: str = "", group: str = "") -> None:
        figures = (shown.valued(metric, basis, by, group) for basis in shown.bases)
        table.add(label, metric, [figure.text if figure else "" for figure in figures])

    for size in ("noise", "bias"):
        for gap in dict.fromkeys(figure.group for figure in shown.all(f"{size}_gap_share", by="gap")):
            add(f"{size.capitalize()} / gap between {gap.replace('|', ' and ')}", f"{size}_gap_share", "gap", gap)
        add(f"{size.capitalize()} / SD of the target diagnosis", f"{size}_sd_share")
    for group in diagnoses.in_order(figure.group for figure in shown.all("noise_atrophy_ratio", by="diagnosis")):
        add(f"Noise / a year's atrophy in {group}", "noise_atrophy_ratio", "diagnosis", group)
    for paper in published.PAPERS if table.rows and shown.endpoint.is_published else ():
        cells = [paper.figure("noise_gap_share", basis) for basis in shown.bases]
        table.add(f"Published, {paper.method}: noise / gap between AD and controls", "noise_gap_share", cells)
    return table


def cohort(shown: Shown) -> Table:
    """Both papers' table 1."""
    columns = [("", ""), *(("diagnosis", group) for group in shown.groups("cohort_size", "", "diagnosis"))]
    table = Table("Cohort", [Heading(group or "All") for _, group in columns], "The subjects in any comparison.")
    lines = [
        (Line("Subjects", ("cohort_size",), " "), ""),
        (Line("Female", ("cohort_female",), " "), ""),
        (mean_sd("Age, years", "cohort_age"), ""),
        (mean_sd("Baseline MMSE", "cohort_mmse"), ""),
        (Line("APOE ε4 carriers", ("cohort_apoe4",), " "), ""),
    ]
    for genotype in sorted(figure.basis for figure in shown.all("cohort_genotype")):
        lines.append((Line(f"\N{EM SPACE}ε{genotype.replace('/', '/ε')}", ("cohort_genotype",), " "), genotype))
    for line, basis in lines:
        table.add(line.label, line.metrics[0], [line.cell(shown, basis, *column) for column in columns])
    return table


def scanners(shown: Shown) -> Table:
    counts = shown.all("subjects_scanned", by="vendor")
    fields = sorted({figure.basis for figure in counts}, key=lambda tesla: float(tesla or "inf"))
    table = Table("Subjects by scanner", [Heading(f"{tesla} T" if tesla else "Field not given") for tesla in fields])
    for vendor in dict.fromkeys(figure.group for figure in counts):
        table.add(vendor, "", [number(shown.get("subjects_scanned", tesla, "vendor", vendor)) for tesla in fields])
    return table


def failures(shown: Shown, breakdowns: Sequence[str]) -> Table:
    note = "A visit with a failed scan is left out of every comparison."
    note += f" {published.FAILURES}" * shown.endpoint.is_published
    table = Table("Failed scans", [Heading("Failed"), Heading("Scans"), Heading("Rate", "95% interval")], note)
    for figure in (figure for by in ("", *breakdowns) for figure in shown.all("failure_rate", by=by)):
        label = {"": "All scans", "field_strength": f"At {figure.group} T"}.get(figure.by, figure.group)
        cells = [f"{(figure.value or 0) * figure.n:,.0f}", f"{figure.n:,}", with_interval(figure)]
        table.add(label, "" if figure.by else figure.metric, cells)
    return table
