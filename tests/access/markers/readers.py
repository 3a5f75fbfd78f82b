from tests.access.markers import SECRET


def fill(trial):
    subjects = [f"{SECRET}-subject-{number}" for number in range(12)]
    trial.write(
        "reader_slots",
        [{"subject": subject, "slot": f"{SECRET}-reader-0", "reader": f"{SECRET}-person"} for subject in subjects[:6]],
    )
    verdict = {"adjudicator": f"{SECRET}-adjudicator", "date": "2024-05-01", "reason": f"{SECRET}-rationale"}
    trial.write(
        "adjudications",
        [
            {"subject": subject, "endpoint": endpoint, "chosen": f"{SECRET}-reader-{at % 3}", **verdict}
            for at, subject in enumerate(subjects[:9])
            for endpoint in ("response", "size")
        ],
    )
    case = {"visit": f"{SECRET}-visit", "endpoint": "response", "value": "PD"}
    others = ({"reader": f"{SECRET}-site", "role": "site"}, {"reader": f"{SECRET}-reader-1", "occasion": 2})
    trial.write("reads", [{"subject": subject, **case, **other} for subject in subjects for other in others])
