"""A study as real ones arrive, through the real write path, beside a recomputation with plain loops."""

from collections import defaultdict
from datetime import date, timedelta
from itertools import product

import numpy as np
import pytest
from scipy import stats

from tests.volumetry.study import TOTAL, Analysed, scans
from tests.volumetry.test_reproducibility import iccs

SUBJECTS = [f"{at:02}" for at in range(24)]
VISITS, SCANNERS = ("Screening", "Week 6", "Week 12"), {"A": "GE", "B": "GE", "C": "Siemens"}


def awkward():
    """Whole numbers that tie, no field strength, and scans and sides that are absent or failed."""
    random, rows = np.random.default_rng(3), []
    for subject, visit, scanner, repeat in product(SUBJECTS, VISITS, SCANNERS, (1, 2, 3)):
        if random.random() < 0.3:
            continue
        for side in ("left", "right"):
            if (luck := random.random()) > 0.04:
                scan = {"subject": subject, "visit": visit, "scanner": scanner, "repeat": repeat, "side": side}
                volume = 2500 + 40 * int(subject) + 10 * int(random.integers(-6, 7))
                rows.append(scan | {"method": "M", "volume": volume, "qc": "fail" if luck > 0.985 else "pass"})
    return rows


def sessions(rows):
    """By subject and visit with no failed scan, and by scanner: each repeat's total, or NaN without a side."""
    sides, found = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for row in rows:
        sides[row["subject"], row["visit"], row["scanner"], row["repeat"]].append(row["volume"])
    spoilt = {(row["subject"], row["visit"]) for row in rows if row["qc"] == "fail"}
    for (subject, visit, scanner, _), volumes in sides.items():
        if (subject, visit) not in spoilt:
            found[subject, visit][scanner].append(sum(volumes) if len(volumes) == 2 else np.nan)
    return found


def earliest(candidates):
    return np.array(list(dict(reversed(list(candidates))).values()))


def test_shuffled_and_corrected_rows_in_mixed_units(empty_trial):
    rows = awkward()
    sent = [row | {"volume": row["volume"] / 1000, "unit": "ml"} if at % 2 else row for at, row in enumerate(rows)]
    empty_trial.write("volumes", [row | {"volume": 3333} for row in rows[::7]])
    shuffled = np.random.default_rng(0).permutation(sent[1:]).tolist()
    empty_trial.write("volumes", [sent[0], *shuffled], reason="Segmented again")
    without_volumes = [{k: v for k, v in row.items() if k not in ("volume", "qc")} for row in rows]
    empty_trial.write(
        "volumes", [row | {"vendor": SCANNERS[row["scanner"]]} for row in without_volumes], reason="Vendors"
    )
    found = {(f.metric, f.basis, f.group): f.value for f in empty_trial.figures(endpoint=TOTAL) if f.group or not f.by}

    visits = sessions(rows)
    sets = [(subject, np.array(own)) for (subject, _), scanners in visits.items() for own in scanners.values()]
    pairs = earliest((subject, own[:2]) for subject, own in sets if len(own) > 1 and np.isfinite(own[:2]).all())
    signed = pairs[:, 0] - pairs[:, 1]
    repeats = [own[np.isfinite(own)] for _, own in sets if np.isfinite(own).sum() > 1]
    firsts = [(key[0], [own.get(name, [np.nan])[0] for name in SCANNERS]) for key, own in visits.items()]
    some, every = (earliest(one for one in firsts if np.isfinite(one[1]).sum() >= least) for least in (2, 3))
    squared_cvs = np.nanvar(some, axis=1, ddof=1) / np.nanmean(some, axis=1) ** 2
    expected = {
        ("signed_diff", "retest", ""): signed.mean(),
        ("unsigned_diff_q3", "retest", ""): np.quantile(np.abs(signed), 0.75),
        ("bias_mm3_p", "retest", ""): stats.wilcoxon(signed, method="asymptotic", correction=True).pvalue,
        ("icc_agreement", "retest", ""): iccs(pairs)[0],
        ("repeatability_pct", "retest", ""): 277 * np.sqrt(np.mean([stats.variation(s, ddof=1) ** 2 for s in repeats])),
        ("rms_cv", "scanner", ""): 100 * np.sqrt(squared_cvs.mean()),
        ("icc_consistency", "scanner", ""): iccs(every)[1],
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-9)


def test_many_scanners_break_down_by_vendors_and_days():
    day = date(2020, 1, 1)
    volumes = scans([1000], [2000], [3000], scanner="A", vendor="GE", scan_date=day)
    volumes += scans([1100], [2100], scanner="B", vendor="GE", scan_date=day + timedelta(10))
    volumes += scans([900], [None], [3300], scanner="C", vendor="Siemens", scan_date=day + timedelta(40))[::2]
    found = Analysed("reproducibility", volumes=volumes)
    cvs = 100 * np.array([stats.variation(own, ddof=1) for own in ([1000, 1100, 900], [2000, 2100], [3000, 3300])])
    for labels in (("vendor_match", "same"), ("days_30", "0-30")):
        assert found.value("rms_cv", "scanner", *labels) == pytest.approx(cvs[1])
    for labels in (("vendor_match", "different"), ("days_30", "over 30")):
        assert found.value("rms_cv", "scanner", *labels) == pytest.approx(np.sqrt((cvs[::2] ** 2).mean()))


def test_the_days_behind_repeatability_span_every_repeat():
    dates = (date(2020, 1, 1), date(2020, 1, 1), date(2020, 1, 8))
    volumes = [row | {"scan_date": day} for row, day in zip(scans([3000, 3010, 3100]), dates, strict=True)]
    assert Analysed("reproducibility", volumes=volumes).value("days_apart", "retest") == 7


def test_a_failed_scans_reason_is_that_of_the_side_that_failed():
    volumes = scans([None], side="left", qc_reason="Motion") + scans([3000], side="right", qc_reason="Looks fine")
    assert Analysed("reproducibility", volumes=volumes).value("failure_rate", "", "reason", "Motion") == 1
