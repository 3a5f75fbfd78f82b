from datetime import date, timedelta

import pytest
from django.utils import timezone
from statsmodels.stats.proportion import proportion_confint

from apps.records.problems import Rejected
from tests.cast import browser


def exams(count, prefix="S", **columns):
    return [{"subject": f"{prefix}{n}", "visit": "Baseline", "modality": "CT", **columns} for n in range(count)]


def site(name, failed, total, cause="site"):
    bad = exams(failed, f"{name}-bad", site=name, quality="suboptimal", cause=cause)
    return bad + exams(total - failed, f"{name}-good", site=name, quality="pass")


@pytest.mark.validates(
    "suboptimal_rate",
    "non_evaluable_rate",
    "quality_issue_rate",
    "method_issue_rate",
    "site_issue_rate",
    oracle="Worked example; statsmodels proportion_confint",
    tolerance=1e-9,
)
def test_rates_are_shares_of_checked_exams_split_by_cause(empty_trial):
    empty_trial.write(
        "exams",
        exams(30, "a", quality="pass", cause="site")  # a cause on an exam that passed means nothing
        + exams(5, "b", quality="suboptimal", cause="method")
        + exams(2, "c", quality="Suboptimal")
        + exams(3, "d", quality="Non evaluable", cause="site")
        + exams(4, "e"),
    )
    expected = {"suboptimal": 7, "non_evaluable": 3, "quality_issue": 10, "method_issue": 5, "site_issue": 3}
    for name, events in expected.items():
        figure = empty_trial.figure(f"{name}_rate")
        assert (figure.n, figure.excluded) == (40, 4)
        wanted = (events / 40, *proportion_confint(events, 40, method="wilson"))
        assert (figure.value, figure.low, figure.high) == pytest.approx(wanted, abs=1e-9)
    by_cause = {f.group: f.value for f in empty_trial.figures(metric="suboptimal_rate", by="cause")}
    assert by_cause == {"method": 5 / 40, "site": 0, "other": 0, "unknown": 2 / 40}


def test_unchecked_exams_give_no_rate_rather_than_zero(empty_trial):
    empty_trial.write("exams", exams(12))
    assert empty_trial.figure("non_evaluable_rate").status == "undefined"
    assert "No exam has been checked" in empty_trial.browser.get(f"{empty_trial.url}exam-quality/").text


def test_an_exams_own_site_wins_over_its_subjects(empty_trial):
    empty_trial.write("subjects", [{"subject": f"S{n}", "site": "Lyon"} for n in range(3)])
    rows = exams(4, quality="pass", scan_date="2024-03-31")
    rows[0] |= {"site": "Graz", "scan_date": "2024-04-01", "modality": "MRI"}
    empty_trial.write("exams", rows)
    sizes = {(f.by, f.group): f.n for f in empty_trial.figures(metric="suboptimal_rate") if f.by not in ("", "cause")}
    assert sizes == {
        ("site", "Graz"): 1,
        ("site", "Lyon"): 2,
        ("modality", "CT"): 3,
        ("modality", "MRI"): 1,
        ("quarter", "2024 Q1"): 3,
        ("quarter", "2024 Q2"): 1,
    }


def test_a_site_is_flagged_for_its_own_faults_and_not_for_the_methods(empty_trial, cast):
    ordinary = [row for name in "ABCDEF" for row in site(name, 2, 40)]
    empty_trial.write("exams", ordinary + site("Careless", 16, 40) + site("Old scanner", 16, 40, "method"))
    assert [(f.group, f.flag) for f in empty_trial.figures() if f.flag] == [("Careless", "red")]
    page = f"{empty_trial.url}exam-quality/"
    assert "At Careless, 40.0% of exams" in empty_trial.browser.get(page).text
    blinded = browser(cast.sponsor_viewer).get(page).text
    assert "14% of 320 checked exams" in blinded
    assert "Careless" not in blinded
    assert not empty_trial.figures(cast.sponsor_viewer, by="site")


def test_each_amendment_is_judged_on_its_modality_between_its_neighbours(empty_trial):
    log = [("1.1", "2024-03-01", "yes"), ("1.2", "2024-04-01", "no"), ("1.3", "2024-06-01", "yes")]
    empty_trial.write("amendments", [{"modality": "CT", "reference": r, "date": d, "technical": t} for r, d, t in log])
    empty_trial.write(
        "exams",
        exams(6, "a", scan_date="2024-02-29", quality="suboptimal", cause="method")
        + exams(4, "b", scan_date="2024-01-01", quality="pass")
        + exams(2, "c", scan_date="2024-03-01", quality="suboptimal", cause="site")
        + exams(8, "d", scan_date="2024-05-01", quality="pass")
        + exams(5, "e", scan_date="2024-07-01", quality="pass")
        + exams(9, "f", scan_date="2024-07-01", quality="suboptimal", modality="MRI")
        + exams(9, "g", quality="suboptimal"),
    )
    rates = {(f.group, f.basis): f.value for f in empty_trial.figures(metric="quality_issue_rate", by="amendment")}
    assert rates == {
        ("CT · 1.1", "before"): 0.6,
        ("CT · 1.1", "after"): 0.2,
        ("CT · 1.3", "before"): 0.2,
        ("CT · 1.3", "after"): 0,
    }
    assert "60.0% → 20.0%" in empty_trial.browser.get(f"{empty_trial.url}exam-quality/").text


@pytest.mark.validates("receipt_days", "qc_days", "read_days", oracle="Worked example", tolerance=1e-9)
def test_turnaround_gives_the_median_and_the_90th_percentile(empty_trial):
    rows = exams(11, scan_date="2024-01-01")
    for days, row in enumerate(rows):  # the steps take 0…10, 0…20 and 0…30 days
        for column, times in (("received_date", 1), ("qc_date", 3), ("read_date", 6)):
            row[column] = date(2024, 1, 1) + timedelta(days * times)
    empty_trial.write("exams", rows)
    for metric, factor in (("receipt_days", 1), ("qc_days", 2), ("read_days", 3)):
        values = {f.basis: f.value for f in empty_trial.figures(metric=metric)}
        assert values == pytest.approx({"": 5 * factor, "p90": 9 * factor})


def test_waiting_exams_age_until_the_study_is_locked(empty_trial):
    def ago(days):
        return timezone.localdate() - timedelta(days)

    empty_trial.write(
        "exams",
        exams(1, "read", qc_date=ago(50), read_date=ago(45), quality="pass")
        + exams(2, "recent", qc_date=ago(4), quality="pass")
        + exams(1, "stuck", qc_date=ago(40), quality="suboptimal")
        + exams(1, "never-to-be-read", qc_date=ago(90), quality="non-evaluable")
        + exams(1, "receipts-not-recorded", scan_date=ago(99)),
    )
    ages = {(f.metric, f.basis): (f.value, f.n) for f in empty_trial.figures(basis__in=["open", "oldest"])}
    assert ages == {("read_days", "open"): (4, 3), ("read_days", "oldest"): (40, 3)}
    assert "stuck0" in empty_trial.browser.get(f"{empty_trial.url}exam-quality/").text
    empty_trial.write("milestones", [{"event": "database_lock", "date": ago(1)}])
    assert not empty_trial.figures(basis="open")


def test_dates_out_of_order_are_refused_also_against_stored_ones(empty_trial):
    empty_trial.write("exams", exams(1, scan_date="2024-03-01"))
    with pytest.raises(Rejected) as refusal:
        empty_trial.write("exams", exams(1, read_date="2024-02-01"), reason="Read")
    assert [p.message for p in refusal.value.problems] == ["An exam can't be read before it is scanned."]


def test_a_study_with_no_exams_says_what_is_missing(empty_trial):
    empty_trial.write("milestones", [{"event": "charter_start_agreed", "date": "2024-01-01"}])
    assert not empty_trial.figures(run__analysis="exams")
    assert "Upload exams" in empty_trial.browser.get(f"{empty_trial.url}exam-quality/").text


def test_a_site_may_share_its_name_with_a_dictionarys_method(empty_trial):
    empty_trial.write("exams", site("items", 2, 20) + exams(5, "m", modality="items", quality="pass"))
    empty_trial.figures()
    assert empty_trial.browser.get(f"{empty_trial.url}exam-quality/").text.count('<th scope="row">items</th>') == 2


def test_a_finding_says_that_a_bare_number_is_a_site(empty_trial):
    empty_trial.write("exams", site("1204", 30, 40) + site("1205", 1, 200) + site("1206", 1, 200))
    sentences = [figure.sentence for figure in empty_trial.figures(by="site") if figure.flag]
    assert sentences
    assert all("Site 1204" in sentence for sentence in sentences)
