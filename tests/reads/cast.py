"""Reads for the tests of reader monitoring."""

from datetime import date, timedelta


def courses(endpoint="response", role="primary", **by_reader):
    """`courses(A=["SD PD", "PR -"])`: a subject for each position, a visit for each word, and no read for a dash."""
    return [
        {
            "subject": f"{subject:03}",
            "visit": f"Week {6 * visit}",
            "endpoint": endpoint,
            "reader": reader,
            "role": role,
            "value": value,
        }
        for reader, subjects in by_reader.items()
        for subject, course in enumerate(subjects, 1)
        for visit, value in enumerate(course.split(), 1)
        if value != "-"
    ]


def verdicts(*chosen, endpoint="response", adjudicator="Judge", **fields):
    """A subject for each position, and no adjudication for None."""
    return [
        {"subject": f"{subject:03}", "endpoint": endpoint, "adjudicator": adjudicator, "chosen": reader, **fields}
        for subject, reader in enumerate(chosen, 1)
        if reader is not None
    ]


def load_duels(trial, duels):
    """A subject a day for each (reader who says PD, reader who says SD, chosen, adjudicator)."""
    reads, adjudications = [], []
    for number, (higher, lower, chosen, adjudicator) in enumerate(duels):
        case, day = {"subject": f"{number:03}", "endpoint": "response"}, date(2024, 1, 1) + timedelta(number)
        reads += [
            {**case, "reader": who, "value": value, "read_date": day} for who, value in ((higher, "PD"), (lower, "SD"))
        ]
        adjudications.append({**case, "adjudicator": adjudicator, "chosen": chosen})
    trial.write("reads", reads)
    trial.write("adjudications", adjudications)


def weak_panel():
    """Adams is chosen in 8 of 80 adjudications. Nothing else departs from chance."""
    duels = []
    for turn in range(40):
        for one, other in (("Adams", "Baker"), ("Adams", "Clark"), ("Baker", "Clark")):
            wins = turn % 10 == 0 if one == "Adams" else turn % 4 < 2
            duels.append((*((one, other) if turn % 2 else (other, one)), one if wins else other, "Judge"))
    return duels


def counted(trial, metric, **labels):
    """A rate on `response`, as events and n."""
    figure = trial.figure(metric, **{"endpoint": "response", **labels})
    return round(figure.value * figure.n), figure.n


def flagged(trial, user=None):
    return {(f.metric, f.group): f.flag for f in trial.figures(user) if f.flag and f.by in ("reader", "adjudicator")}
