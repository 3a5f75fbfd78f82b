"""Simulated exams, with their quality and turnaround."""

from collections.abc import Mapping

from apps.demo.scene import Scene, Story

VISITS = ("Baseline", "Week 6", "Week 12", "Week 18", "Week 24")


def exams(
    subjects: int,
    modalities: tuple[str, ...] = ("CT",),
    *,
    careless_site: int | None = None,
    method_faults: Mapping[int, float] | None = None,
    enrolling: int = 200,
    pace: float = 1,
    faults: float = 0.05,
) -> Story:
    """`method_faults` gives the first modality's share of exams that the method fails, up to each day.

    Subjects enter over `enrolling` days. `pace` stretches the CRO's steps, and ordinary sites fail `faults` of exams.
    """

    def tell(scene: Scene) -> None:
        random, rows = scene.random, []
        sizes = random.dirichlet([3] * max(3, subjects // 9))
        for subject in range(subjects):
            site, entered = random.choice(len(sizes), p=sizes), 90 + subject * enrolling // subjects
            is_careless, modality = site == careless_site, modalities[subject % len(modalities)]
            for at, visit in enumerate(VISITS):
                scanned = entered + 42 * at
                early = (share for until, share in (method_faults or {}).items() if scanned < until)
                method = next(early, 0.01) if modality == modalities[0] else 0.01
                chances = [method, 0.4 if is_careless else faults, 0.01]
                cause = random.choice(["method", "site", "other", ""], p=[*chances, 1 - sum(chances)])
                quality = "pass" if not cause else "non-evaluable" if random.random() < 0.25 else "suboptimal"
                received = scanned + random.gamma(2, 5 if is_careless else 2)
                checked = received + random.gamma(2, 1.5 * pace)
                days = {"scan_date": scanned, "received_date": received, "qc_date": checked}
                if quality != "non-evaluable":
                    days["read_date"] = checked + random.gamma(3, 3 * pace)
                dates = {step: scene.day(day) for step, day in days.items() if scene.day(day) <= scene.today}
                if dates:
                    exam = {"subject": f"SIM-P{subject + 1:03}", "visit": visit, "modality": modality}
                    verdict = {"quality": quality, "cause": cause} if "qc_date" in dates else {}
                    rows.append({**exam, "site": f"Site {site + 101}", **dates, **verdict})
        if rows:
            scene.write("exams", rows)

    return tell
