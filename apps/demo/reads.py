"""Simulated double reads of tumour size, and the response that each reader's own sizes imply."""

import numpy as np

from apps.demo.charters import charter
from apps.demo.scene import Scene, Simulated, Story

VISITS = ("Baseline", "Week 6", "Week 12", "Week 18", "Week 24")


def oncology_reads(subjects: int, readers: int, weak: int | None = None, noise: float = 0.05) -> Story:
    """Each subject goes to two of the readers. The weak one measures high, and three times as noisily."""

    def tell(scene: Scene) -> None:
        endpoints: list[dict[str, object]] = [
            {"key": "Response", "preset": "recist-1.1"},
            {"key": "Sum of diameters", "preset": "recist-sod", "tolerance_pct": 20},
        ]
        scene.write("endpoints", endpoints)
        rows = []
        for subject in range(subjects):
            visits = VISITS[: scene.random.integers(3, len(VISITS) + 1)]
            growth = np.exp(scene.random.normal(-0.06, 0.2) * np.arange(len(visits)))
            truth = scene.random.lognormal(4.1, 0.45) * growth
            for reader in scene.random.choice(readers, 2, replace=False):
                bias, spread = (0.08, 0.26) if reader == weak else (0, noise)
                sizes = np.round(truth * scene.random.lognormal(bias, spread, len(visits)), 1)
                for at, visit in enumerate(visits):
                    scanned = scene.day(110 + subject + 42 * at)
                    read = {
                        "subject": f"SIM-{subject + 1:03}",
                        "visit": visit,
                        "reader": f"Radiologist {reader + 1}",
                        "scan_date": scanned,
                    }
                    rows.append({**read, "endpoint": "Sum of diameters", "value": sizes[at]})
                    if at:
                        rows.append({**read, "endpoint": "Response", "value": _response(sizes[: at + 1])})
        scene.write("reads", rows)

    return tell


def _response(sizes: np.ndarray) -> str:
    if sizes[-1] >= 1.2 * sizes[:-1].min():
        return "PD"
    return "CR" if sizes[-1] < 0.25 * sizes[0] else "PR" if sizes[-1] <= 0.7 * sizes[0] else "SD"


def _high_bar(scene: Scene) -> None:
    scene.write("targets", [{"metric": "kappa", "target": 0.6}])


STUDIES = [
    Simulated(
        "SIM-101", "Lung cancer", 620, (charter(18, 14, 9, 12), _high_bar, oncology_reads(160, 4, weak=2)), phase="3"
    )
]
