import pytest


def entry(modality, reference, date, technical="yes", **more):
    return {"modality": modality, "reference": reference, "date": date, "technical": technical, **more}


def counts(trial, by):
    return {f.group: f.value for f in trial.figures(metric="technical_amendments", by=by)}


@pytest.mark.validates("technical_amendments", oracle="Worked example", tolerance=0)
def test_technical_amendments_and_deviations_count_by_modality_and_quarter(empty_trial):
    empty_trial.write("modalities", [{"modality": name} for name in ("CT", "MRI", "PET")])
    log = [
        entry("MRI", "1.1", "2024-02-01"),
        entry("mri", "DEV-1", "2024-03-31", kind="deviation"),
        entry("CT", "1.1", "2024-08-01"),
        entry("CT", "1.2", "2024-08-02", technical="no"),
    ]
    empty_trial.write("amendments", log)
    assert counts(empty_trial, "") == {"": 3}
    assert counts(empty_trial, "modality") == {"CT": 1, "MRI": 2, "PET": 0}
    assert counts(empty_trial, "quarter") == {"2024 Q1": 2, "2024 Q2": 0, "2024 Q3": 1}
    assert empty_trial.figure("technical_amendments").flag == "red"


def test_an_empty_log_is_on_target_only_once_it_has_been_reviewed(empty_trial):
    empty_trial.write("modalities", [{"modality": "CT"}])
    assert empty_trial.figure("technical_amendments").status == "undefined"
    empty_trial.write("milestones", [{"event": "amendment_log_reviewed", "date": "2024-05-01"}])
    figure = empty_trial.figure("technical_amendments")
    assert (figure.value, figure.verdict[1]) == (0, "On target")


def test_a_withdrawn_amendment_stops_counting(empty_trial):
    empty_trial.write("amendments", [entry("CT", "1.1", "2024-02-01"), entry("CT", "1.2", "2024-03-01")])
    empty_trial.write("amendments", withdraw=[{"modality": "CT", "reference": "1.2"}], reason="Entered twice")
    figure = empty_trial.figure("technical_amendments")
    assert (figure.value, figure.flag) == (1, "amber")
