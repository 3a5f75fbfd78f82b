import pytest

from apps.records.problems import Rejected
from tests.cast import reads_of
from tests.reads.cast import courses, verdicts

GRADE = {"key": "grade", "scale": "ordinal", "levels": ["1", "2", "3"]}


def refusal(trial, dataset, rows=(), **options):
    with pytest.raises(Rejected) as raised:
        trial.write(dataset, rows, **options)
    return [(found.row, found.column) for found in raised.value.problems]


@pytest.mark.parametrize(
    ("preset", "sent", "stored"),
    [
        ("iRECIST", ["ICPD", "Partial response", "non-icr/non-iupd"], ["iCPD", "iPR", "NON-iCR/NON-iUPD"]),
        ("Lugano 2014", ["CMR", "No metabolic response", "PAD", "ND"], ["CR", "SD", "PD"]),
        ("rano", ["pseudoprogression", "Progressive Disease"], ["PSP", "PD"]),
        ("rano-2.0", ["Minor response"], ["MR"]),
        ("recist-sod", ["12.50"], ["12.5"]),
    ],
)
def test_presets_take_cdisc_terms_and_full_names(empty_trial, preset, sent, stored):
    empty_trial.write("endpoints", [{"key": "e", "preset": preset}])
    empty_trial.write("reads", reads_of("e", A=sent))
    assert [row["value"] for row in empty_trial.rows("reads")] == stored


@pytest.mark.parametrize(
    ("change", "column"),
    [
        ({"weights": "cubic"}, "weights"),
        ({"weights": "1 0; 0 1"}, "weights"),
        ({"weights": "1 .5 0; .4 1 .5; 0 .5 1"}, "weights"),
        ({"weights": "0 1 2; 1 0 1; 2 1 0"}, "weights"),
        ({"trigger": "sometimes"}, "trigger"),
        ({"trigger": "progression"}, "trigger"),
        ({"progression_levels": "4"}, "progression_levels"),
        ({"response_levels": "1"}, "progression_levels"),
    ],
)
def test_impossible_endpoints_are_refused(empty_trial, change, column):
    assert refusal(empty_trial, "endpoints", [GRADE | change]) == [(1, column)]


def test_an_adjudication_must_name_a_reader_of_that_case(trial):
    trial.write("reads", courses(A=["SD SD", "SD"], B=["PD -"], C=["- PD", "PD"]) + courses(role="site", S=["PD"]))
    rows = [
        *verdicts("S", "B", "A"),
        *verdicts("C", visit="week 6"),
        *verdicts("c", visit="Week 12"),
        *verdicts(None, "", visit="Week 6"),
    ]
    assert refusal(trial, "adjudications", rows) == [(1, "chosen"), (2, "chosen"), (3, "subject"), (4, "chosen")]


def test_a_chosen_read_cannot_be_withdrawn_from_under_its_adjudication(trial):
    first, second = courses(A=["SD"], B=["PD"])
    trial.write("reads", [first, second])
    trial.write("adjudications", verdicts("A"))
    assert refusal(trial, "reads", withdraw=[first], reason="Wrong subject") == [(None, None)]
    assert trial.write("reads", withdraw=[second], reason="Wrong subject").counts["withdrawn"] == 1


def test_slots_become_people(trial):
    trial.write("reads", courses(**{"RADIOLOGIST 1": ["SD", "SD"], "RADIOLOGIST 2": ["PD", "PD"]}))
    page = f"{trial.url}agreement/scorecards/"
    trial.figures()
    assert "may be slots" in trial.browser.get(page).text
    people = {("001", 1): "Adams", ("001", 2): "Baker", ("002", 1): "Clark", ("002", 2): "Adams"}
    rows = [
        {"subject": subject, "slot": f"radiologist {slot}", "reader": who} for (subject, slot), who in people.items()
    ]
    assert refusal(trial, "reader_slots", [rows[0], rows[1] | {"reader": "Adams"}]) == [(1, "reader"), (2, "reader")]
    trial.write("reader_slots", rows)
    trial.write("adjudications", verdicts("Radiologist 1", "Adams"))
    assert {f.group: f.value for f in trial.figures(metric="endorsement_rate")} == {"Adams": 1, "Baker": 0, "Clark": 0}
    assert "may be slots" not in trial.browser.get(page).text
    assert refusal(trial, "reader_slots", withdraw=[rows[3]], reason="Unsure") == [(None, None)]


def test_a_later_read_under_a_persons_own_name_never_pairs_them_with_themselves(trial):
    trial.write("reads", courses(R1=["SD"]))
    trial.write("reader_slots", [{"subject": "001", "slot": "R1", "reader": "Adams"}])
    trial.write("reads", courses(Adams=["PD"]))
    assert [figure.group for figure in trial.figures(metric="kappa", by="pair")] == ["Adams|R1"]


def test_the_api_takes_weights_as_an_array_of_rows(empty_trial):
    body = GRADE | {"weights": [[1, 0.5, 0], [0.5, 1, 0.25], [0, 0.25, 1]], "trigger": ["timepoint"]}
    stored = empty_trial.api.post(f"{empty_trial.api_url}endpoints/", body).json()
    assert (stored["weights"], stored["trigger"]) == ("1 0.5 0; 0.5 1 0.25; 0 0.25 1", ["timepoint"])
