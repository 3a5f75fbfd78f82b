from tests.access.markers import SECRET


def fill(trial):
    names = [f"{SECRET}-subject-{number}" for number in range(12)]
    subjects = [
        {
            "subject": name,
            "diagnosis": ("CN", "MCI")[at % 2],
            "age": 60 + at * 7 % 11,
            "followup_month": 36,
            "conversion_month": 12 if at % 4 == 1 else None,
        }
        for at, name in enumerate(names)
    ]
    outcomes = [
        {"subject": name, "measure": f"{SECRET}-measure", "month": month, "value": 28 - month * (at % 5) / 12}
        for at, name in enumerate(names)
        for month in (0, 24)
    ]
    volumes = [
        {
            "subject": name,
            "visit": f"{SECRET}-visit",
            "field_strength": field,
            "repeat": repeat,
            "method": "Atlas",
            "side": "total",
            "volume": 7000 - 90 * at + (at * repeat * field) % 7 * 20,
            "icv": 1_400_000 + at * 5 % 12 * 20_000,
            "qc": "fail" if (at, field, repeat) == (11, 3, 2) else "pass",
            "qc_reason": f"{SECRET}-qc-reason" if at == 11 else "",
        }
        for at, name in enumerate(names)
        for field in (1.5, 3)
        for repeat in (1, 2)
    ]
    trial.write("subjects", subjects)
    trial.write("outcomes", outcomes)
    trial.write("volumes", volumes)
    trial.write("volumetry_settings", [{"structures": "hippocampus", "margin_pct": 4}])
