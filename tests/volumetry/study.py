"""A small study in the papers' design, and a way to analyse rows without a database."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import pandas as pd

from apps.metrics.declarations import ANALYSES
from apps.metrics.snapshot import typed
from apps.metrics.targets import judge
from apps.records.datasets import DATASETS

TOTAL = "M/hippocampus/total"
MEANS = {"AD": 5600, "MCI": 6400, "CN": 7500}


@cache
def papers(size=72):
    """The rows of each dataset. Half of the subjects have MCI, and subject 000 has a failed scan."""
    random, rows = np.random.default_rng(7), {"subjects": [], "volumes": [], "outcomes": []}
    for at in range(size):
        subject, diagnosis = f"{at:03}", ("AD", "MCI", "CN", "MCI", "CN", "MCI")[at % 6]
        truth, icv = random.normal(MEANS[diagnosis], 800), round(random.normal(1.5e6, 1e5))
        converts = round(float(np.exp(random.normal(3.2 + (truth - 6400) / 1600, 0.6))))
        followed = 36 if at % 7 else 18
        rows["subjects"].append(
            {
                "subject": subject,
                "diagnosis": diagnosis,
                "age": round(random.normal(75, 6), 1),
                "sex": "FM"[at % 5 > 1],
                "apoe": ("3/3", "3/4", "2/3", "4/4", "3/3")[at % 5],
                "site": f"S{at % 3}" if at > 3 else "Small",
                "followup_month": followed,
                "conversion_month": converts if converts <= followed else None,
            }
        )
        for month, value in ((0, 27 + at % 3), (24, round(25 + (truth - 6400) / 500 + random.normal(0, 2), 2))):
            rows["outcomes"].append({"subject": subject, "measure": "MMSE", "month": month, "value": value})
        for field, vendor, days in (("1.5", "ABC"[at % 5 % 3], 0), ("3", "AB"[at % 7 % 2], 5 + at)):
            level = truth * (random.normal(1.01, 0.03) if field == "3" else 1)
            scan = {"subject": subject, "method": "M", "field_strength": field, "icv": icv, "vendor": vendor}
            scan |= {"model": vendor + field, "scan_date": date(2020, 1, 1) + timedelta(days)}
            for repeat in (1, 2):
                qc = {"qc": "fail", "qc_reason": "Motion"} if (at, field, repeat) == (0, "3", 2) else {}
                for side in ("left", "right"):
                    volume = round(level / 2 * random.normal(1, 0.025), 4)
                    rows["volumes"].append(scan | {"repeat": repeat, "side": side, "volume": volume} | qc)
    return rows


def scans(*volumes, **shared):
    """`scans([10, 11], [20, None])`: a subject for each list, and a repeat for each volume. None failed."""
    return [
        {"subject": f"{at:03}", "method": "M", "side": "total", "repeat": repeat, "volume": volume}
        | {"qc": "fail" if volume is None else "pass"}
        | shared
        for at, repeats in enumerate(volumes)
        for repeat, volume in enumerate(repeats, 1)
    ]


def snapshot_of(rows):
    frames = {}
    for name in ANALYSES["enrichment"].inputs:
        columns = DATASETS[name].columns
        cells = [[row.get(key, column.default) for key, column in columns.items()] for row in rows.get(name, ())]
        frames[name] = typed(DATASETS[name], pd.DataFrame(cells, columns=list(columns), dtype=object), {})
    return frames


class Analysed:
    def __init__(self, analysis, **rows):
        self.output = ANALYSES[analysis].compute(snapshot_of(rows), date(2026, 1, 1))
        self.results = {(r.metric, r.basis, r.by, r.group, r.endpoint): r for r in self.output.results}
        assert len(self.results) == len(self.output.results), "Two results have the same labels"
        for result in self.output.results:
            judge(result, {})

    def __call__(self, metric, basis="", by="", group="", endpoint=TOTAL):
        return self.results.get((metric, basis, by, group, endpoint))

    def value(self, *labels, **more):
        return self(*labels, **more).value


def load(trial, rows):
    for dataset, own in rows.items():
        trial.write(dataset, own)
    trial.figures(metric="scan_count")
    return trial
