"""The site's progression against the central one (Amit 2011)."""

from dataclasses import replace

import numpy as np

from apps.metrics.results import Detail, Output
from apps.reads.adjudication import LISTED
from apps.reads.cases import Mask, run_starts
from apps.reads.models import Role
from apps.reads.response import NEVER, progressions
from apps.reads.review import NOBODY, Review
from apps.stats import rates
from apps.stats.estimate import Ints

KINDS = SAME, SITE_LATER, SITE_EARLIER, SITE_ONLY, CENTRAL_ONLY, NEITHER, PENDING = (
    "Both, at the same visit",
    "Both, the site later",
    "Both, the site earlier",
    "Site only",
    "Central only",
    "Neither",
    "Pending",
)


def add_discrepancy(output: Output, review: Review) -> None:
    site, spec = review.everything.by(Role.SITE), review.spec
    if not (spec.outcomes and len(site.row)):
        return
    # Whoever read at the site, they make one series.
    firsts, site_read, site_time = progressions(spec, site, np.zeros_like(site.reader))
    subjects = site.unit["subject"][firsts]
    central_read, central_time, is_pending = (values[subjects] for values in _central(review))
    by_site, by_central = site_time != NEVER, central_time != NEVER
    conditions = {
        PENDING: is_pending,
        NEITHER: ~by_site & ~by_central,
        SITE_ONLY: ~by_central,
        CENTRAL_ONLY: ~by_site,
        SITE_LATER: site_time > central_time,
        SITE_EARLIER: site_time < central_time,
    }
    kind = np.select(list(conditions.values()), list(conditions), SAME)
    pending = int((kind == PENDING).sum())
    early, late = (SITE_ONLY, SITE_EARLIER), (CENTRAL_ONLY, SITE_LATER)
    for metric, events, others in (
        ("early_discrepancy_rate", early, (SAME, SITE_LATER)),
        ("late_discrepancy_rate", late, early),
    ):
        estimate = rates.rate(np.isin(kind[np.isin(kind, events + others)], events))
        if pending and estimate.value is not None:
            estimate = replace(estimate, method=f"{estimate.method}; provisional, with {pending:,} pending")
        output.add(metric, estimate, out_of=estimate.n + pending, endpoint=spec.key)
    counts = {"kind": KINDS, "subjects": [int((kind == name).sum()) for name in KINDS]}
    shown = np.concatenate([np.flatnonzero(kind == name)[: LISTED // 5] for name in (*early, *late, PENDING)])
    last_central = np.full(review.everything.subjects[-1] + 1, NOBODY)
    np.maximum.at(last_central, review.primary.unit["subject"], review.primary.time)
    # Such a discrepancy counts, since the other side may never read that visit, but it may be only lag.
    unread = (kind == SITE_ONLY) & (site_time > last_central[subjects])
    unread |= (kind == CENTRAL_ONLY) & (central_time > np.maximum.reduceat(site.time, firsts))
    table = {
        "subject": site.column("subject", firsts[shown]).tolist(),
        "kind": kind[shown].tolist(),
        "site": np.append(site.column("visit"), "")[site_read[shown]].tolist(),
        "central": np.append(review.primary.column("visit"), "")[central_read[shown]].tolist(),
        "past_others_reads": unread[shown].tolist(),
    }
    output.details += [Detail("discrepancy_counts", counts, spec.key), Detail("discrepancies", table, spec.key)]


def _central(review: Review) -> tuple[Ints, Ints, Mask]:
    """By subject: the read of the central progression, its time, and whether it is pending."""
    primary, size = review.primary, review.everything.subjects[-1] + 1
    firsts, read, time = progressions(review.spec, primary, primary.reader)
    subject = primary.unit["subject"][firsts]
    starts = run_starts(subject)
    chosen = np.full(size, NOBODY)
    cases, adjudicated = review.progression_verdicts
    chosen[review.paired.subjects[cases[adjudicated]]] = review.verdicts.chosen[cases[adjudicated]]
    agreed = np.minimum.reduceat(time, starts) == np.maximum.reduceat(time, starts)
    if len(review.paired.row):  # in a double-read trial, one reader alone settles nothing
        agreed &= np.diff(starts, append=len(subject)) > 1
    standing = np.full(size, NOBODY)
    standing[subject[starts[agreed]]] = starts[agreed]
    picked = np.flatnonzero(primary.reader[firsts] == chosen[subject])
    standing[subject[picked]] = picked
    return np.append(read, NOBODY)[standing], np.append(time, NEVER)[standing], standing == NOBODY
