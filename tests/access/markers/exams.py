from tests.access.markers import SECRET


def fill(trial):
    exams = [
        {
            "subject": f"{SECRET}-subject-{number % 12}",
            "visit": f"{SECRET}-visit-{number // 12}",
            "modality": "CT",
            "site": f"{SECRET}-site-{number % 2}",
            "scan_date": f"2024-{4 + number // 12:02}-10",
            "received_date": f"2024-{4 + number // 12:02}-12",
            **({"qc_date": "2024-09-01", "quality": "pass"} if number < 58 else {}),
            **({"quality": "non-evaluable", "cause": "site"} if number % 2 and number < 50 else {}),
        }
        for number in range(60)
    ]
    trial.write("exams", exams)
