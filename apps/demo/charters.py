"""Simulated milestones and guideline amendments."""

from collections.abc import Sequence
from itertools import accumulate

from apps.demo.scene import Scene, Story

CAUSES = (
    "Slice thickness not reachable on one vendor",
    "Contrast timing unclear",
    "Sequence missing on older scanners",
)


def charter(*turns: int, signed: bool = True, protocol: int = -4) -> Story:
    """`turns` are the days that the CRO and the sponsor hold the draft in turn, the CRO first."""

    def tell(scene: Scene) -> None:
        steps = [("protocol_received", "", protocol), ("charter_start_agreed", "", 0)]
        for turn, day in enumerate(accumulate(turns)):
            steps.append(("charter_returned" if turn % 2 else "charter_sent", f"0.{turn // 2 + 1}", day))
        if signed:
            end = steps.pop()[2]
            later = {"first_patient_in": 20, "first_read": 70, "amendment_log_reviewed": 120}
            steps += [("charter_signed", "1.0", end), *((event, "", end + days) for event, days in later.items())]
        happened = [step for step in steps if scene.day(step[2]) <= scene.today]
        scene.write("milestones", ({"event": e, "version": v, "date": scene.day(day)} for e, v, day in happened))

    return tell


def amendments(modality: str, days: Sequence[int], technical: bool = True) -> Story:
    def tell(scene: Scene) -> None:
        rows = (
            {
                "modality": modality,
                "reference": f"1.{number + 1}",
                "date": scene.day(day),
                "technical": technical,
                "cause": CAUSES[number % len(CAUSES)] if technical else "Contact details changed",
                "summary": "Simulated",
            }
            for number, day in enumerate(days)
        )
        scene.write("amendments", rows)

    return tell


def locked(day: int) -> Story:
    return lambda scene: scene.write("milestones", [{"event": "database_lock", "date": scene.day(day)}])
