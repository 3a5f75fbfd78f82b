"""Seeded reads for the reader benchmarks and simulations, as the frames that the analysis takes."""

import numpy as np
import pandas as pd

from apps.metrics import snapshot
from apps.reads.metrics import READERS
from apps.reads.presets import PRESETS
from apps.records import cells
from apps.records.datasets import DATASETS

RECIST = PRESETS["recist-1.1"]
RESPONSE = {
    "preset": "recist-1.1",
    "scale": "ordinal",
    "levels": cells.pack(RECIST.levels),
    "off_scale": cells.pack(RECIST.off_scale),
}
SIZE = {"scale": "continuous", "tolerance_pct": 20}


def snapshot_of(people: int, **datasets: dict[str, object] | pd.DataFrame) -> snapshot.Snapshot:
    """From some of each dataset's columns. People are named "0", "1" and so on."""
    names = {f"Reader {number}": str(number) for number in range(people)}
    frames = {}
    for name in READERS.inputs:
        given = pd.DataFrame(datasets.get(name, {}))
        columns = {
            key: given[key].fillna(column.default or "")
            if key in given and column.kind in ("text", "choice", "list")
            else given.get(key, column.default)
            for key, column in DATASETS[name].columns.items()
        }
        frames[name] = snapshot.typed(DATASETS[name], pd.DataFrame(columns, index=given.index, dtype=object), names)
    return frames


def pairs_from(pool: int, subjects: int, random: np.random.Generator) -> np.ndarray:
    return random.random((subjects, pool)).argsort(axis=1)[:, :2]


def study(subjects: int, pool: int, visits: int = 10, seed: int = 5) -> snapshot.Snapshot:
    """Two response endpoints and a measurement, double-read at every visit, with most subjects adjudicated."""
    random = np.random.default_rng(seed)
    subject, visit, seat = (index.ravel() for index in np.indices((subjects, visits, 2)))
    readers = pairs_from(pool, subjects, random)
    growth = random.normal(0, 0.08, subjects)[subject] * visit
    scanned = np.datetime64("2024-01-01") + subject * 400 // subjects + 42 * visit
    shared = {
        "subject": subject.astype(str),
        "visit": np.char.add("Week ", (6 * visit).astype(str)),
        "reader": readers[subject, seat].astype(str),
        "scan_date": scanned.astype(object),
        "read_date": (scanned + 5).astype(object),
    }
    values = {
        key: np.array(RECIST.levels)[np.digitize(growth + random.normal(0, 0.08, len(growth)), [-0.8, -0.3, 0.2])]
        for key in ("target", "overall")
    }
    size = random.lognormal(4, 0.5, subjects)[subject] * np.exp(growth + random.normal(0, 0.07, len(growth)))
    values["size"] = size.round(1).astype(str)
    judged = np.flatnonzero(random.random(subjects) < 0.8)
    verdicts = {
        "subject": judged.astype(str),
        "adjudicator": (pool + judged % 2).astype(str),
        "chosen": readers[judged, random.integers(0, 2, len(judged))].astype(str),
    }
    return snapshot_of(
        pool + 2,
        endpoints=pd.DataFrame([{"key": key, **(SIZE if key == "size" else RESPONSE)} for key in values]),
        reads=pd.concat(
            (pd.DataFrame({**shared, "endpoint": key, "value": own}) for key, own in values.items()), ignore_index=True
        ),
        adjudications=pd.concat((pd.DataFrame({**verdicts, "endpoint": key}) for key in values), ignore_index=True),
    )
