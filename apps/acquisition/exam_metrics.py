"""The metrics of exam quality and turnaround."""

import math
from functools import partial

from apps.metrics.declarations import Blinded, Metric
from apps.metrics.sources import YOUNG_CONKLIN
from apps.metrics.units import RATE, Unit

FEWEST_EXAMS = 10
#: The chance that any of a study's sites turns amber, or red, when all are alike.
AMBER_CHANCE, RED_CHANCE = 0.05, 0.002
#: The basis of the rate by which sites are compared.
NOT_METHOD = "not_method"
BASES = {
    NOT_METHOD: "Method's faults aside",
    "before": "Before",
    "after": "After",
    "p90": "90th percentile",
    "open": "Median age of those waiting",
    "oldest": "Longest waiting",
}

_pooled = partial(Metric, good="low", min_n=FEWEST_EXAMS, blinded=Blinded.ROUNDED, hidden_by=("site",))
_rate = partial(_pooled, unit=RATE, references=(YOUNG_CONKLIN,))
_CHECKED = "/ quality-checked exams. Wilson interval, or the jackknife's where subjects have several exams."

SUBOPTIMAL_RATE = _rate(
    "suboptimal_rate",
    "Suboptimal exams",
    "How often an exam can be read, but falls short of the acquisition guidelines.",
    f"Suboptimal exams {_CHECKED} Also by site, modality, quarter and cause.",
)
NON_EVALUABLE_RATE = _rate(
    "non_evaluable_rate",
    "Non-evaluable exams",
    "How often an exam can't be read at all, so that its timepoint is lost unless it is scanned again.",
    f"Non-evaluable exams {_CHECKED} Also by site, modality, quarter and cause.",
    column="Non-evaluable",
)
QUALITY_ISSUE_RATE = _rate(
    "quality_issue_rate",
    "Exams that didn't pass",
    "Suboptimal and non-evaluable exams together.",
    f"Both kinds {_CHECKED} Sites are compared without the faults that the method caused. Before and after an "
    "amendment, it counts that modality's exams, by scan date, as far as its previous and next technical amendments.",
    flag_rule="A site is amber when an exact binomial test puts it above the sites' pooled rate, at a level that "
    f"leaves a {AMBER_CHANCE:.0%} chance of flagging any site when all are alike; red at {RED_CHANCE:.1%}. A subject's "
    "exams count for less as far as they resemble each other.",
    good="",
    sentence="At {group}, {value} of exams didn't pass for reasons other than the method, more than chance explains.",
    references=(YOUNG_CONKLIN, "Spiegelhalter DJ. Stat Med 2005;24:1185."),
)
METHOD_ISSUE_RATE = _rate(
    "method_issue_rate",
    "Inadequate method",
    "Exams that didn't pass because the guidelines' method fell short. The remedy is an amendment.",
    f"Exams that didn't pass, with the cause “method” {_CHECKED}",
    sentence="The method failed in {value} of exams{where}, against a target of {target}. Consider an amendment.",
)
SITE_ISSUE_RATE = _rate(
    "site_issue_rate",
    "Site non-compliance",
    "Exams that didn't pass because the site departed from the guidelines. The remedy is training.",
    f"Exams that didn't pass, with the cause “site” {_CHECKED}",
    sentence="Sites departed from the guidelines in {value} of exams{where}, against a target of {target}.",
)
RATES = (SUBOPTIMAL_RATE, NON_EVALUABLE_RATE, QUALITY_ISSUE_RATE, METHOD_ISSUE_RATE, SITE_ISSUE_RATE)

TURNAROUNDS = tuple(
    _pooled(
        key,
        title,
        meaning,
        "Calendar days: the median and the 90th percentile of exams with both dates, by linear interpolation, with "
        "Woodruff's interval. Exams that are still waiting are counted apart, with their ages.",
        Unit("days", 1, " days", bounds=(0, math.inf)),
        references=("Woodruff RS. J Am Stat Assoc 1952;47:635.",),
    )
    for key, title, meaning in (
        ("receipt_days", "Scan to receipt", "How long the sites take to send their images."),
        ("qc_days", "Receipt to QC", "How long the CRO takes to check them, while a repeat scan is still possible."),
        ("read_days", "QC to read", "How long a checked exam waits for its read."),
    )
)
