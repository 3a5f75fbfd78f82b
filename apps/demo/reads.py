"""Simulated double reads of tumour size, the response that each reader's own sizes imply, and what follows from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.demo.charters import charter
from apps.demo.scene import Scene, Simulated, Story

VISITS = ("Baseline", "Week 6", "Week 12", "Week 18", "Week 24")
RESPONSE, SIZE = "Response", "Sum of diameters"
Row = dict[str, Any]


@dataclass(frozen=True)
class _Subject:
    name: str
    #: The day of the first scan.
    enrolled: float
    truth: np.ndarray

    def reads(self, scene: Scene, sizes: np.ndarray, delay: int, **fields: Any) -> list[Row]:
        rows = []
        for at, size in enumerate(sizes):
            scanned = self.enrolled + 42 * at
            read = {"subject": self.name, "visit": VISITS[at], "scan_date": scene.day(scanned), **fields}
            if (read_on := scene.day(scanned + delay)) <= scene.today:
                rows.append({**read, "read_date": read_on, "endpoint": SIZE, "value": size})
                if at:
                    rows.append(
                        {**read, "read_date": read_on, "endpoint": RESPONSE, "value": _response(sizes[: at + 1])}
                    )
        return rows

    def measured(self, scene: Scene, bias: float, noise: float) -> np.ndarray:
        return np.round(self.truth * scene.random.lognormal(bias, noise, len(self.truth)), 1)


def oncology_reads(
    subjects: int, readers: int, weak: int | None = None, noise: float = 0.05, in_full: bool = False
) -> Story:
    """Each subject goes to two of the readers. The weak one measures high, and three times as noisily.

    In full, there are also adjudications, re-reads, site reads and a typing error.
    """

    def tell(scene: Scene) -> None:
        endpoints: list[Row] = [
            {"key": RESPONSE, "preset": "recist-1.1"},
            {"key": SIZE, "preset": "recist-sod", "tolerance_pct": 20},
        ]
        scene.write("endpoints", endpoints)
        rows: list[Row] = []
        verdicts: list[Row] = []
        typo_is_due = in_full
        for number in range(subjects):
            growth = np.exp(scene.random.normal(-0.06, 0.2) * np.arange(scene.random.integers(3, len(VISITS) + 1)))
            subject = _Subject(
                f"SIM-P{number + 1:03}", 110 + number, scene.random.lognormal(4.1, 0.45) * growth.clip(max=2)
            )
            sizes = {}
            for reader in scene.random.choice(readers, 2, replace=False):
                name, skill = f"Sim reader {reader + 1}", (0.08, 3 * noise) if reader == weak else (0, noise)
                sizes[name] = subject.measured(scene, *skill)
                # Between two precise readers, one slip would leave their pair's interval spanning the whole axis.
                if typo_is_due and reader == weak and 80 < sizes[name][1] < 100:
                    sizes[name][1], typo_is_due = round(sizes[name][1] / 10, 2), False
                rows += subject.reads(scene, sizes[name], 4, reader=name)
                if in_full and number % 5 == 0:
                    rows += subject.reads(scene, subject.measured(scene, *skill), 45, reader=name, occasion=2)
            if in_full:
                site = subject.reads(scene, subject.measured(scene, 0, 2 * noise), 1, reader="Sim site", role="site")
                rows += [row for row in site if row["endpoint"] == RESPONSE]
                verdicts += _adjudicate(scene, subject, sizes) if number < 0.93 * subjects else []
        scene.write("reads", rows)
        if verdicts:
            scene.write("adjudications", verdicts)

    return tell


def _response(sizes: np.ndarray) -> str:
    if sizes[-1] >= 1.2 * sizes[:-1].min():
        return "PD"
    return "CR" if sizes[-1] < 0.25 * sizes[0] else "PR" if sizes[-1] <= 0.7 * sizes[0] else "SD"


def _course(sizes: np.ndarray) -> np.ndarray:
    return np.array([_response(sizes[: at + 1]) for at in range(1, len(sizes))])


def _adjudicate(scene: Scene, subject: _Subject, sizes: dict[str, np.ndarray]) -> list[Row]:
    """Nine times in ten, the adjudicator picks the reader who was nearer the truth."""
    errors = {
        name: (_course(own) != _course(subject.truth)).sum() + scene.random.random() for name, own in sizes.items()
    }
    day = scene.day(subject.enrolled + 42 * len(subject.truth) - 28)
    first, second = map(_course, sizes.values())
    if np.array_equal(first, second) or day > scene.today:
        return []
    chosen = sorted(errors, key=errors.__getitem__)[int(scene.random.random() < 0.1)]
    adjudicator = f"Sim adjudicator {scene.random.integers(1, 3)}"
    return [{"subject": subject.name, "endpoint": RESPONSE, "adjudicator": adjudicator, "chosen": chosen, "date": day}]


def _high_bar(scene: Scene) -> None:
    scene.write("targets", [{"metric": "kappa", "target": 0.6}])


def _slots(scene: Scene) -> None:
    """An iRECIST transfer that names slots, most of which have been mapped to people."""
    scene.write(
        "endpoints", [{"key": "iRECIST", "preset": "irecist", "trigger": ["progression_date", "best_response"]}]
    )
    rows: list[Row] = []
    people: list[Row] = []
    for number in range(60):
        subject = _Subject(
            f"SIM-P{number + 1:03}", 110 + 2 * number, 60 * np.exp(scene.random.normal(0, 0.2) * np.arange(5))
        )
        for slot, person in enumerate(scene.random.choice(4, 2, replace=False), 1):
            name, previous = f"RADIOLOGIST {slot}", ""
            for row in subject.reads(scene, subject.measured(scene, 0, 0.05), 4, reader=name):
                if row["endpoint"] == RESPONSE:
                    level = row["value"] if row["value"] != "PD" else "iCPD" if previous == "PD" else "iUPD"
                    rows.append({**row, "endpoint": "iRECIST", "value": level})
                    previous = row["value"]
            if number < 48:
                people.append({"subject": subject.name, "slot": name, "reader": f"Sim reader {person + 1}"})
    scene.write("reads", rows)
    scene.write("reader_slots", people)


STUDIES = [
    Simulated(
        "SIM-101",
        "Lung cancer",
        620,
        (charter(18, 14, 9, 12), _high_bar, oncology_reads(320, 5, weak=2, in_full=True)),
        phase="3",
    ),
    Simulated("SIM-107", "Bladder cancer", 480, (charter(15, 12, 8, 7), _slots)),
]
