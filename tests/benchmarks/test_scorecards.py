import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.jobs.runner import drain
from apps.studies.models import Unblinding
from tests.cast import RESPONSE, browser, person, reads_of

USUAL = (7, 8, 9, 10, 11)


def headline(world, name, **query):
    return world.page(name, **query).context["answer"].headline


def exported(world, name, metric, **query):
    rows = csv.DictReader(io.StringIO(world.page(name, "scorecards.csv", **query).text.lstrip("\ufeff")))
    return [row for row in rows if row["Metric"] == metric]


@pytest.mark.parametrize(("with_cro", "whose"), [(14, "mostly theirs"), (4, "mostly yours"), (9, "shared")])
def test_a_sponsor_learns_which_cro_is_slowest_and_whose_delay_it_is(world, with_cro, whose):
    for weeks in USUAL:
        world.study("Acme", "CRO-quick", weeks, with_cro=4)
        world.study("Acme", "CRO-slow", weeks + 10, with_cro=with_cro)
    answer = world.page("Acme").context["answer"]
    assert answer.headline == f"CRO-slow is your slowest CRO to sign, and the delay is {whose}."
    assert answer.details[0] == "Its median is 19.0 weeks over 5 charters, against 9.0 weeks with your other CRO."


def test_a_cro_learns_which_sponsor_sits_on_drafts_that_are_still_unsigned(world):
    for weeks in USUAL:
        world.study("Prompt", "CRO-one", weeks, with_cro=4)
        world.study("Tardy", "CRO-one", weeks + 20, with_cro=4, unsigned=True)
    answer = world.page("CRO-one").context["answer"]
    assert answer.headline == "Tardy is your slowest sponsor to sign, and the delay is mostly theirs."
    assert "over 31.0 weeks" in answer.details[0]


def test_nobody_is_ranked_whom_the_data_cannot_tell_apart(world):
    for weeks in (7, 8):
        world.study("Acme", "CRO-a", weeks)
        world.study("Acme", "CRO-b", weeks + 20)
    page = world.page("Acme")
    assert page.context["answer"].headline == "No CRO is clearly the slowest to sign."
    assert "Slower" not in page.text
    assert "your only CRO" in headline(world, "Acme", partner="cro-b")


def test_filters_narrow_ones_own_studies_and_the_trend_follows_the_charters_start(world):
    lung = world.study("Acme", "CRO-a", 7, ago=1200, phase="II", therapeutic_area="Oncology", indication="Lung")
    brain = world.study("Acme", "CRO-a", 9, phase="3", therapeutic_area="Neurology")
    lung.write("endpoints", [RESPONSE])
    brain.write("modalities", [{"modality": "MRI"}])
    cases = [
        ({"phase": "2"}, [7]),
        ({"area": "oncology", "indication": "LUNG"}, [7]),
        ({"criteria": "RECIST 1.1"}, [7]),
        ({"modality": "mri"}, [9]),
        ({"modality": "mri", "phase": "2"}, []),
    ]
    for query, weeks in cases:
        assert [float(row["Value"]) for row in exported(world, "Acme", "charter_weeks", **query)] == weeks
    starts = [trial.rows("milestones")[-1]["date"].year for trial in (lung, brain)]
    [trace] = world.page("Acme", "measure/").context["charts"][1].traces
    assert (trace["x"], trace["y"]) == (starts, [7, 9])


def test_own_studies_are_shown_only_as_blinding_allows_at_that_moment(world):
    large, small = world.study("Acme", "CRO-a"), world.study("Acme", "CRO-a")
    for trial, subjects in ((large, 6), (small, 4)):
        trial.write("endpoints", [RESPONSE])
        first, second = ["SD"] * subjects, ["PD"] + ["SD"] * (subjects - 1)
        reads = reads_of("response", A=first, B=second)
        trial.write("reads", [{**read, "visit": f"Week {week}"} for read in reads for week in (6, 12, 18)])

    def rates(name):
        return sorted(
            float(r["Value"]) for r in exported(world, name, "adjudication_rate") if r["Basis"] == "timepoint"
        )

    assert rates("CRO-a") == [1 / 6, 1 / 4]
    assert rates("Acme") == [0.17]
    grant = Unblinding.objects.create(study_id=large.id, user=world.admin("Acme"))
    assert rates("Acme") == [1 / 6]
    for role, all_studies, seen in (("viewer", True, [0.17]), ("editor", False, [])):
        world.admins[role] = person(world.admin("Acme").organization, role, all_studies=all_studies)
        assert (rates(role), rates("Acme")) == (seen, [1 / 6])
    grant.delete()
    assert rates("Acme") == [0.17]
    assert {row["Timepoints per subject"] for row in exported(world, "Acme", "adjudication_rate")} == {"3.0"}
    page = world.page("Acme", all=1).text
    assert "34.3%" in page
    assert "Beaumont 2021" in page


def test_a_correction_shows_at_once(world):
    trial = world.study("Acme", "CRO-a", 7)
    assert "7.0 weeks" in world.page("Acme").text
    signed, start = (row["date"] for row in trial.rows("milestones"))
    trial.write(
        "milestones", [{"event": "charter_signed", "version": "1.0", "date": signed + (signed - start)}], reason="Typo"
    )
    assert "being computed" in browser(world.admin("Acme")).get("/benchmarks/").text
    assert "14.0 weeks" in world.page("Acme").text


def test_a_partners_name_stays_text(world):
    world.study("Acme", "CRO-a", 7)
    home = world.admin("CRO-a").organization
    home.name = "=<b>x</b>"
    home.save()
    for path in ("", "measure/", "forecast/"):
        text = world.page("Acme", path).text
        assert "<b>" not in text
        assert "\\u003Cb\\u003E" not in text
    assert exported(world, "Acme", "charter_weeks")[0]["Partner"] == "'=<b>x</b>"


def test_pages_make_as_many_queries_for_many_studies_as_for_few(world):
    client = browser(world.admin("Acme"))
    client.get("/benchmarks/peers/")

    def queries():
        drain()
        with CaptureQueriesContext(connection) as captured:
            for path in ("", "measure/", "peers/", "forecast/"):
                client.get(f"/benchmarks/{path}")
        return len(captured)

    counts = []
    for weeks in ((5,), USUAL):
        for each in weeks:
            world.study("Acme", f"CRO-{each}", each)
        world.peers(*weeks)
        counts.append(queries())
    assert counts[0] == counts[1]


def test_a_new_installation_has_the_published_figures(world):
    assert "Nothing to compare yet" in world.page("Acme").text
    page = world.page("Acme", "peers/").text
    assert all(words in page for words in ("Not enough peers", "Ford 2016", "42%", "10.3390/cancers13184533"))


def test_a_cro_that_is_slower_than_the_rest_is_not_called_slowest_while_one_other_may_be_as_slow(world):
    for weeks in (*USUAL, 12):
        world.study("Acme", "CRO-quick", weeks)
        world.study("Acme", "CRO-slow", weeks + 10)
    world.study("Acme", "CRO-new", 16)
    answer = world.page("Acme").context["answer"]
    assert answer.headline == "CRO-slow is slower to sign than your other CROs together."
    assert answer.details[-1] == "The data can't tell it apart from CRO-new."


def test_own_studies_are_placed_on_the_peers_at_the_peers_rounding(world):
    world.peers(3, 6, 10, 12, 40)
    for weeks, unsigned in ((4, False), (5.7, False), (12.3, False), (20, True), (2, True)):
        world.study("Acme", "CRO-a", weeks, unsigned=unsigned)
    [row] = (row for row in world.page("Acme", "peers/").context["rows"] if row.peers.measure.is_timed)
    assert row.counts == (1, 2, 1)
