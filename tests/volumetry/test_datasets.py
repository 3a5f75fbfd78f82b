import pytest

from apps.records.problems import Rejected

SCAN = {"subject": "007", "method": "M", "side": "left", "volume": 3500}


def refusal(trial, dataset, *rows, **options):
    with pytest.raises(Rejected) as caught:
        trial.write(dataset, rows, **options)
    return [(problem.column, problem.message) for problem in caught.value.problems]


@pytest.mark.parametrize(
    ("cells", "column", "words"),
    [
        ({"volume": 3.5}, "volume", "unit"),
        ({"unit": "ml"}, "volume", "3,500,000 mm³ is far too large"),
        ({"icv": 1500}, "icv", "unit"),
        ({"volume": 3.5, "unit": "ml", "icv": 1_500_000}, "icv", "too large"),
        ({"volume": 0}, "volume", "QC to fail"),
        ({"volume": -1, "structure": "vessel"}, "volume", "negative"),
        ({"volume": "NA"}, "volume", "QC to fail"),
        ({"field_strength": "high"}, "field_strength", "tesla"),
        ({"structure": "a/b"}, "structure", "slash"),
    ],
)
def test_a_volume_that_cannot_be_right_is_refused(empty_trial, cells, column, words):
    [(found, message)] = refusal(empty_trial, "volumes", SCAN | cells)
    assert (found, words in message) == (column, True)


def test_only_hundredfold_errors_are_refused(empty_trial):
    odd = [{"volume": 400}, {"volume": 30_000}, {"volume": 0, "structure": "vessel"}, {"volume": 2, "structure": "x"}]
    empty_trial.write("volumes", [SCAN | cells | {"repeat": at} for at, cells in enumerate(odd, 1)])
    assert len(empty_trial.rows("volumes")) == 4


def test_a_file_as_people_type_it_is_the_same_as_a_clean_one(empty_trial):
    empty_trial.write("volumes", [SCAN | {"volume": 4003.1, "icv": 1_500_100, "field_strength": 3, "visit": "Week 6"}])
    typed = {"volume": 4.0031, "icv": 1500.1, "unit": "cm³", "field_strength": "2.89 T", "side": "L", "method": "m"}
    again = empty_trial.write("volumes", [SCAN | typed | {"visit": "week6", "structure": "Hippocampus"}])
    assert again.counts["unchanged"] == 1


def test_a_failed_scan_is_kept_with_its_reason_and_is_checked_if_it_later_passes(empty_trial):
    key = {name: SCAN[name] for name in ("subject", "method", "side")}
    empty_trial.write("volumes", [key | {"qc": "fail", "qc_reason": "Motion"}])
    assert [(row["volume"], row["qc_reason"]) for row in empty_trial.rows("volumes")] == [(None, "Motion")]
    assert refusal(empty_trial, "volumes", key | {"qc": "pass"}, reason="Reviewed")[0][0] == "volume"


def test_subjects_and_outcomes_read_na_as_missing(empty_trial):
    empty_trial.write("subjects", [{"subject": "1", "age": "NA", "sex": "female", "apoe": "E4/E3"}])
    assert [(row["age"], row["sex"], row["apoe"]) for row in empty_trial.rows("subjects")] == [(None, "F", "3/4")]
    outcomes = [{"subject": "1", "measure": "MMSE", "month": at, "value": v} for at, v in enumerate([28, "NA", ""])]
    counts = empty_trial.write("outcomes", outcomes).counts
    assert (counts["added"], counts["skipped"]) == (1, 2)
    assert refusal(empty_trial, "subjects", {"subject": "2", "apoe": "03-Apr"})[0][0] == "apoe"


def test_settings_are_checked(empty_trial):
    assert refusal(empty_trial, "volumetry_settings", {"control": "mci"})[0][0] == "target"
    assert "at most 12" in refusal(empty_trial, "volumetry_settings", {"structures": list("abcdefghijklm")})[0][1]
