import base64
import random
import re

import pytest

from apps.metrics import presenter
from apps.metrics.models import Run
from tests.cast import RESPONSE, Trial
from tests.reads.cast import counted, courses, verdicts

OUTCOMES = ("progression", "progression_date", "best_response", "response_date")


def discordant_on(trial, endpoint="response"):
    return {
        f.basis
        for f in trial.figures(metric="adjudication_rate", by="", endpoint=endpoint, basis__in=OUTCOMES)
        if f.value
    }


@pytest.mark.parametrize(
    ("first", "second", "bases"),
    [
        ("SD PD", "PD PD", {"progression_date", "best_response"}),
        ("SD PD", "SD SD", {"progression", "progression_date"}),
        ("SD PD", "SD -", set()),
        ("PD PR", "PD SD", set()),
        ("PR CR", "SD CR", {"response_date"}),
        ("NON-CR/NON-PD NE", "SD NED", set()),
        ("NE PD", "NE NE", {"progression", "progression_date", "best_response"}),
    ],
)
def test_readers_are_compared_on_each_outcome(trial, first, second, bases):
    trial.write("reads", courses(A=[first], B=[second]))
    assert discordant_on(trial) == bases


@pytest.mark.parametrize(
    ("first", "second", "bases"),
    [
        ("iSD iUPD NE iCPD", "iSD iUPD iCPD iCPD", set()),
        ("iSD iUPD iSD iUPD iCPD", "iSD iSD iSD iUPD iCPD", set()),
        ("iSD iUPD iUPD iCPD", "iSD iSD iUPD iCPD", {"progression_date"}),
        ("iSD iUPD iUPD", "iSD iSD iSD", set()),
        ("iSD iUPD iCPD", "iSD iUPD iUPD", {"progression", "progression_date"}),
    ],
)
def test_irecist_dates_progression_from_the_iupd_that_is_confirmed(empty_trial, first, second, bases):
    empty_trial.write("endpoints", [{"key": "i", "preset": "irecist"}])
    empty_trial.write("reads", courses("i", A=[first, "iCPD"], B=[second, "iCPD"]))
    assert discordant_on(empty_trial, "i") == bases


@pytest.mark.validates(
    "adjudication_rate", "adjudicated_rate", "adjudication_backlog", oracle="Worked example", tolerance=0
)
def test_the_trigger_decides_the_headline_and_the_backlog(trial):
    reads = courses(A=["SD PD", "NE SD PD", "PR", "NE SD", "SD"], B=["PD PD", "SD SD SD", "SD", "SD SD", "SD"])
    trial.write(
        "reads",
        [
            row | {"read_date": f"2024-{row['visit'][5:].zfill(2).replace('18', '12')}-{row['visit'][5:].zfill(2)}"}
            for row in reads
        ],
    )
    trial.write("adjudications", verdicts("A"))
    assert counted(trial, "adjudication_rate", headline=True) == (4, 5)
    assert counted(trial, "adjudicated_rate") == (1, 5)
    assert trial.figure("adjudication_backlog", endpoint="response").value == 3
    trial.write("endpoints", [RESPONSE | {"trigger": ["Response date", "progression"]}], reason="Charter 2.0")
    assert counted(trial, "adjudication_rate", headline=True, basis="trigger") == (2, 5)
    backlog = presenter.detail(trial.access(), "backlog", "response")
    assert (backlog["case"], backlog["since"]) == (["003 · Week 6", "002 · Week 18"], ["2024-06-06", "2024-12-18"])
    assert Run.objects.get(analysis="readers").day is None
    page = trial.browser.get(f"{trial.url}agreement/adjudication/?endpoint=response").text
    download = base64.b64decode(re.search(r'"backlog.csv" href="[^,]*,([^"]*)', page)[1]).decode()
    assert download.splitlines()[1:] == ["003,003 · Week 6,2024-06-06", "002,002 · Week 18,2024-12-18"]


@pytest.mark.validates("adjudication_rate", oracle="Worked example", tolerance=0)
def test_discordance_grows_with_follow_up_over_one_denominator(cast, trial):
    trial.write(
        "reads",
        courses(
            A=["SD SD SD"] * 10 + ["SD"] * 2, B=["PR SD SD", "SD PD PD", "SD SD PD", *["SD SD SD"] * 7, "SD", "SD"]
        ),
    )
    trial.write("endpoints", [RESPONSE | {"trigger": ["progression"]}], reason="Charter 2.0")
    for basis, counts in (("subject", (1, 2, 3)), ("progression", (0, 1, 2))):
        found = [counted(trial, "adjudication_rate", basis=basis, by="follow_up", group=step) for step in "123"]
        assert found == [(count, 12) for count in counts]
    assert {figure.basis for figure in trial.figures(cast.sponsor_viewer, by="follow_up")} == {"subject"}


@pytest.mark.validates("endorsement_rate", "disagreement_index", "neither_rate", oracle="Worked example", tolerance=0)
def test_readers_are_scored_at_the_level_where_adjudication_happens(trial):
    trial.write("reads", courses(A=["SD SD SD", "PR PR", "SD"], B=["SD PD PD", "SD PR", "SD"]))
    trial.write(
        "adjudications", [*verdicts("B", visit="Week 12"), *verdicts("", visit="Week 18"), *verdicts(None, "A")]
    )
    assert counted(trial, "endorsement_rate", by="reader", group="A") == (1, 3)
    assert counted(trial, "disagreement_index", by="reader", group="A") == (2, 6)
    assert counted(trial, "neither_rate") == (1, 3)


def test_the_accepted_flag_counts_only_where_the_endpoint_says_so(trial):
    reads = courses(A=["SD SD", "SD", "SD", "SD"], B=["PD PD", "PD", "SD", "PR"])
    accepted = {"001": "B", "002": "A", "003": "A"}
    trial.write("reads", [row | {"accepted": accepted.get(row["subject"]) == row["reader"]} for row in reads])
    assert trial.figures(metric="endorsement_rate") == []
    trial.write("endpoints", [RESPONSE | {"accepted_is_adjudication": True}], reason="Per the transfer agreement")
    assert counted(trial, "endorsement_rate", by="reader", group="A") == (1, 2)
    assert trial.figure("adjudication_backlog", endpoint="response").value == 1
    trial.write("adjudications", verdicts("A"))
    assert counted(trial, "endorsement_rate", by="reader", group="A") == (2, 2)


@pytest.mark.validates(
    "early_discrepancy_rate", "late_discrepancy_rate", oracle="Worked example, after Amit 2011", tolerance=0
)
def test_site_against_central(trial):
    subjects = [
        ("SD PD", "SD PD", "SD PD"),  # same
        ("SD PD", "PD PD", "PD PD"),  # site later
        ("PD", "SD PD", "SD PD"),  # site earlier
        ("SD PD", "SD SD", "SD SD"),  # site only
        ("SD SD", "SD PD", "SD SD"),  # central only, once A is chosen
        ("SD PD", "SD PD", "SD SD"),  # pending an adjudication
        ("SD PD", "SD", "SD"),  # site only, at a visit that was never read centrally
        ("SD", "SD PD", "SD PD"),  # central only, after the site's last read
    ]
    site, first, second = zip(*subjects, strict=True)
    trial.write("reads", courses(role="site", S=site) + courses(A=first, B=second))
    trial.write("adjudications", verdicts(*[None] * 4, "A"))
    assert counted(trial, "early_discrepancy_rate", excluded=1) == (3, 5)
    assert counted(trial, "late_discrepancy_rate") == (3, 6)
    cases = presenter.detail(trial.access(), "discrepancies", "response")
    assert list(zip(cases["subject"], cases["site"], cases["central"], strict=True))[:3] == [
        ("004", "Week 12", ""),
        ("007", "Week 12", ""),
        ("003", "Week 6", "Week 12"),
    ]
    assert [row["subject"] for row in presenter.as_rows(cases) if row["past_others_reads"]] == ["007", "008"]
    assert "Provisional" in trial.browser.get(f"{trial.url}agreement/site/").text


@pytest.mark.parametrize("seed", range(8))
def test_ragged_reads_give_the_same_results_in_any_order(cast, trial, seed):
    draw = random.Random(seed)
    reads = [
        {"subject": subject, "visit": visit, "endpoint": endpoint, "reader": reader, "role": role, "occasion": occasion}
        | {
            "value": draw.choice(values),
            "read_date": draw.choice(["", "2024-01-01", "2025-06-01"]),
            "accepted": draw.random() < 0.4,
        }
        for subject in range(seed + 1)
        for visit in ("Baseline", "Week 6", "Week 12")
        for endpoint, values in (("response", ["PR", "SD", "PD", "NE"]), ("size", [0, 10, 11, 30]))
        for reader, role, occasion in [
            *((name, "primary", 1) for name in "ABC"),
            ("A", "primary", 2),
            ("S", "site", 1),
            ("J", "adjudicator", 1),
        ]
        if draw.random() < 0.2 + seed / 12
    ]
    chosen = {
        (row["subject"], row["endpoint"]): row for row in reads if (row["role"], row["occasion"]) == ("primary", 1)
    }
    adjudications = [
        {
            "subject": subject,
            "endpoint": endpoint,
            "visit": draw.choice(["", row["visit"]]),
            "adjudicator": "J",
            "chosen": draw.choice(["", row["reader"]]),
        }
        for (subject, endpoint), row in chosen.items()
    ]
    other = Trial(cast.cro_editor, cast.sponsor, "OTHER")
    other.write(
        "endpoints",
        [{name: row[name] for name in ("key", "preset", "scale", "tolerance_pct")} for row in trial.rows("endpoints")],
    )
    for study, step in ((trial, 1), (other, -1)):
        study.write("endpoints", [RESPONSE | {"accepted_is_adjudication": seed % 2}], reason="Test")
        study.write("reads", reads[::step])
        study.write("adjudications", adjudications[::step])
    assert [figure.public() for figure in trial.figures()] == [figure.public() for figure in other.figures()] != []
    for page in ("", "adjudication/", "scorecards/", "cases/", "site/"):
        assert (
            trial.browser.get(f"{trial.url}agreement/{page}?endpoint={['size', 'response'][seed % 2]}").status_code
            == 200
        )
