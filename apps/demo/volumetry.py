"""Simulated hippocampal volumes, with the design and the moments of Wolz 2014 and Cavedo 2017."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.accounts.models import User
from apps.demo.charters import charter
from apps.demo.scene import Scene, Simulated, Story
from apps.studies.access import open_study
from apps.studies.grants import set_open

Row = dict[str, Any]


@dataclass(frozen=True)
class Group:
    #: Subjects scanned twice at each field strength, and subjects in all.
    rescanned: int
    size: int
    female: float
    #: Each a mean and an SD. The volume is of both sides.
    age: tuple[float, float]
    mmse: tuple[float, float]
    volume: tuple[float, float]
    #: Shares of GENOTYPES.
    apoe: tuple[float, ...]


@dataclass(frozen=True)
class Method:
    name: str
    scale: float
    #: The SDs of signed differences, in %: on retest at each field strength, and between the two.
    retest: dict[float, float]
    between: float
    bias: float


GENOTYPES = ("2/3", "2/4", "3/3", "3/4", "4/4")
GROUPS = {
    "AD": Group(28, 28, 0.61, (74.6, 8.7), (22.8, 2.0), (5720, 1100), (0.036, 0, 0.286, 0.357, 0.321)),
    "MCI": Group(74, 287, 0.35, (74.9, 7.8), (26.7, 1.9), (6346, 1050), (0.014, 0.027, 0.459, 0.324, 0.176)),
    "CN": Group(51, 227, 0.65, (75.7, 4.9), (29.3, 0.9), (7559, 950), (0.137, 0, 0.549, 0.294, 0.02)),
}
ATLAS = Method("Atlas (simulated)", 0.669, {1.5: 1.93, 3: 2.04}, 3.07, 1.17)
SHAPE = Method("Shape (simulated)", 1, {1.5: 2.80, 3: 3.30}, 5.80, 0.78)
VENDORS = {1.5: (0.65, 0.24, 0.11), 3: (0.17, 0.58, 0.25)}
#: For MCI: the mean and SD at month 0, and of the change over two years.
OUTCOMES = {"MMSE": (26.7, 1.9, -2.0, 3.1), "ADAS13": (18.5, 6.0, 4.6, 6.4), "CDR-SB": (1.6, 0.8, 1.6, 1.9)}
SITES, FAILED_SCANS = 31, 7


def _people(random: np.random.Generator) -> Iterator[Row]:
    """With the truths behind each subject's rows: `volume`, `icv`, and `risk`, which is higher where volume is low."""
    weights = 1 / np.arange(4, SITES + 4)
    for diagnosis, group in GROUPS.items():
        for number in range(group.size):
            older, larger, rest, luck = np.clip(random.standard_normal(4), -2.8, 2.8)
            yield {
                "subject": f"SIM-{diagnosis}-{number + 1:03}",
                "site": f"Site {random.choice(SITES, p=weights / weights.sum()) + 1:02}",
                "diagnosis": diagnosis,
                "age": round(group.age[0] + group.age[1] * older, 1),
                "sex": "F" if random.random() < group.female else "M",
                "apoe": random.choice(GENOTYPES, p=group.apoe),
                "volume": group.volume[0] + group.volume[1] * (0.35 * larger - 0.3 * older + 0.887 * rest),
                "icv": round(1_500_000 + 150_000 * larger),
                "risk": -0.5 * rest + 0.866 * luck,
                "rescanned": number < group.rescanned,
            }


def _follow_up(random: np.random.Generator, person: Row) -> tuple[Row, list[Row]]:
    """The subject's row, and their outcomes."""
    subject = {name: person[name] for name in ("subject", "site", "diagnosis", "age", "sex", "apoe")}
    if person["diagnosis"] != "MCI":
        mmse = min(round(random.normal(*GROUPS[person["diagnosis"]].mmse)), 30)
        return subject, [{"subject": person["subject"], "measure": "MMSE", "month": 0, "value": mmse}]
    followed = int(random.choice([6, 18, 30, 36], p=[0.04, 0.06, 0.07, 0.83]))
    converts = 6 * np.ceil(34 * np.exp(-0.95 * person["risk"]) / 6)
    outcomes = []
    for measure, (start, spread, change, change_sd) in OUTCOMES.items():
        before, decline = random.normal(start, spread), 0.8 * person["risk"] + 0.6 * random.standard_normal()
        for month in (month for month in (0, 12, 24) if month <= followed):
            value = before + month / 24 * (change + np.sign(change) * change_sd * decline)
            score = min(round(value), 30) if measure == "MMSE" else max(round(2 * value) / 2, 0)
            outcomes.append({"subject": person["subject"], "measure": measure, "month": month, "value": score})
    return subject | {
        "followup_month": followed,
        "conversion_month": converts if converts <= followed else None,
    }, outcomes


def _scan(random: np.random.Generator, scan: Row, total: float, share: float, noise: float) -> list[Row]:
    """Both sides. `noise` is the SD of the total's signed % difference on retest, to which each side adds its own."""
    sides = {"left": share, "right": 1 - share}
    return [
        scan | {"side": side, "volume": round(total * part * (1 + random.normal(0, noise / 100)), 1)}
        for side, part in sides.items()
    ]


def _scans(scene: Scene, person: Row, vendors: dict[tuple[str, float], str]) -> Iterator[Row]:
    random = scene.random
    share, first_day = random.normal(0.49, 0.015), float(random.integers(100, 400))
    for field, day in ((1.5, first_day), (3, first_day + 3 + min(random.gamma(2, 13), 100)))[: 1 + person["rescanned"]]:
        vendor = vendors.setdefault((person["site"], field), f"Vendor {random.choice(list('ABC'), p=VENDORS[field])}")
        session = {"subject": person["subject"], "visit": "Baseline", "field_strength": field, "icv": person["icv"]}
        session |= {"vendor": vendor, "model": f"{vendor[-1]}{field * 10:.0f}", "scan_date": scene.day(day)}
        for method in (ATLAS, SHAPE):
            of_field = np.sqrt(method.between**2 - sum(sd**2 for sd in method.retest.values()) / 2)
            total = person["volume"] * method.scale * (1 + (field == 3) * random.normal(method.bias, of_field) / 100)
            for repeat in (1, 2)[: 1 + person["rescanned"]]:
                scan = session | {"method": method.name, "repeat": repeat}
                yield from _scan(random, scan, total, share, method.retest[field])


def _spoil(random: np.random.Generator, volumes: list[Row]) -> None:
    """Give the shape model what real files hold: failures, a copied scan and a badly segmented side."""
    repeats = [
        at for at, row in enumerate(volumes) if (row["method"], row["repeat"], row["side"]) == (SHAPE.name, 2, "left")
    ]
    copied, *failed = random.choice(repeats, 1 + FAILED_SCANS, replace=False)
    for at in failed:
        reason = random.choice(["Local registration", "Global registration"])
        for row in volumes[at : at + 2]:
            row.update(qc="fail", qc_reason=reason, volume=None)
    for at in (copied, copied + 1):
        volumes[at]["volume"] = volumes[at - 2]["volume"]
    volumes[-1]["volume"] = round(volumes[-1]["volume"] * 0.55, 1)


def cohort(scene: Scene) -> dict[str, list[Row]]:
    """The rows of each dataset."""
    rows: dict[str, list[Row]] = {"subjects": [], "outcomes": [], "volumes": []}
    vendors: dict[tuple[str, float], str] = {}
    for person in list(_people(scene.random)):
        subject, outcomes = _follow_up(scene.random, person)
        rows["subjects"].append(subject)
        rows["outcomes"] += outcomes
        rows["volumes"] += _scans(scene, person, vendors)
    _spoil(scene.random, rows["volumes"])
    return rows


def open_cohort(scene: Scene) -> None:
    for dataset, rows in cohort(scene).items():
        scene.write(dataset, rows)
    admin = User.objects.filter(organization=scene.access.study.manager_id, role="admin").earliest("pk")
    reason = "The study is finished, so there is no blind left to protect."
    set_open(access=open_study(admin, scene.access.study.pk), is_open=True, reason=reason)


def retests(subjects: int = 15) -> Story:
    """A small study: one method's total volume, scanned twice at 3 T, with a noise of the study's own."""

    def tell(scene: Scene) -> None:
        random, rows = scene.random, []
        noise = SHAPE.retest[3] / np.sqrt(2) * random.lognormal(0, 0.25) / 100
        for number in range(subjects):
            scan = {"subject": f"SIM-P{number + 1:03}", "field_strength": 3, "method": SHAPE.name, "side": "total"}
            volumes = random.normal(*GROUPS["MCI"].volume) * (1 + random.normal(0, noise, 2))
            rows += [scan | {"repeat": at, "volume": round(volume, 1)} for at, volume in enumerate(volumes, 1)]
        scene.write("volumes", rows)

    return tell


STUDIES = [
    Simulated(
        "SIM-110",
        "Mild cognitive impairment",
        1600,
        (charter(15, 12, 8, 7), open_cohort),
        area="Neurology",
        modalities=("MRI",),
    )
]
