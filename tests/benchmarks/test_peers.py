"""What peers give away, and what they must not."""

import re
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps import benchmarks
from apps.accounts.models import AuditEvent
from apps.benchmarks import cohorts
from apps.benchmarks.measures import measure_of
from apps.benchmarks.portfolio import FILTERS
from tests.cast import api, browser, person, reads_of

PAGES = ("", "peers/", "forecast/", "measure/", "scorecards.csv")


def test_peers_give_rounded_quartiles_and_a_banded_count(world):
    world.peers(3, 6.3, 9.7, 12.4, 40)
    assert world.rows("Viewer", metric="charter_weeks") == [
        {
            "metric": "charter_weeks",
            "endpoint": "",
            "basis": "",
            "conditions": "",
            "cohort": "all",
            "n": "5-9",
            "q1": 6,
            "median": 10,
            "q3": 12,
        }
    ]
    assert world.rows("Viewer", metric="no such metric") == []


def test_charters_stuck_unsigned_raise_the_median_at_once(world):
    world.peers(4, 6, 8, 10, 12)
    assert world.signing("Viewer") == {"all": ("5-9", 6, 8, 10)}
    world.peers(50, 50, 50, unsigned=True)
    assert world.signing("Viewer") == {"all": ("5-9", 6, 10, None)}


def test_it_takes_five_peers_from_three_organizations_of_the_viewers_kind(world):
    world.peers(4, 6, 8, 10)
    assert world.signing("Viewer") == {}
    world.peers(12)
    assert world.signing("Viewer")
    assert world.signing("CRO-viewer") == {}  # all five are one CRO's
    assert world.signing("Peer2") == {}  # its own study is no peer


def test_a_study_counts_only_while_both_its_parties_have_opted_in(world):
    world.peers(4, 6, 8, 10)
    world.study("Sponsor-private", "CRO-peer", 12)
    world.study("Peer0", "CRO-private", 12)
    assert world.signing("Viewer") == {}
    admin = browser(world.admin("CRO-private"))
    for choice, visible in (("yes", True), ("yes", True), ("no", False)):
        assert admin.post("/benchmarks/sharing/", {"share": choice}).status_code == 302
        assert bool(world.signing("Viewer")) == visible
    events = AuditEvent.objects.filter(action__startswith="benchmarks.", actor=world.admin("CRO-private"))
    assert [event.action for event in events] == ["benchmarks.left", "benchmarks.joined"]
    assert "Opted CRO-private out of" in admin.get("/benchmarks/sharing/").text


def test_only_an_admin_opts_in_and_a_studys_token_gets_no_benchmarks(cast, empty_trial):
    assert browser(cast.cro_editor).post("/benchmarks/sharing/", {"share": "yes"}).status_code == 403
    cast.cro.refresh_from_db()
    assert not cast.cro.share_benchmarks
    assert api(cast.cro_editor, study_id=empty_trial.id).get("/api/v1/benchmarks/").status_code == 403


def test_studies_of_ones_own_organization_are_no_peers_even_if_one_cannot_open_them(world):
    world.peers(4, 6, 8, 10)
    world.study("Viewer", "CRO-peer", 12)
    unlisted = person(world.admin("Viewer").organization, "viewer", all_studies=False)
    assert world.signing("Other")
    assert api(unlisted).get("/api/v1/benchmarks/").json()["results"] == []
    assert "Viewer-study" not in browser(unlisted).get("/benchmarks/scorecards.csv").text


def test_a_cohort_that_differs_from_its_parent_by_a_few_studies_is_hidden(world):
    world.peers(4, 6, 8, 10, 12, therapeutic_area="ONCOLOGY ", phase="Phase IIb")
    assert set(world.signing("Viewer")) == {"all", "area:oncology", "phase:2"}
    world.peers(30, therapeutic_area="CNS", phase="2")
    assert set(world.signing("Viewer")) == {"all", "phase:2"}
    world.peers(31, 32, 33, 34, therapeutic_area="Neurology", phase="2")
    assert world.signing("Viewer")["area:neurology"] == ("5-9", 31, 32, 33)


@given(
    st.lists(st.tuples(st.sampled_from("aaabbc"), st.sampled_from("11223"), st.integers(0, 4)), min_size=5, max_size=30)
)
def test_no_difference_between_shown_cohorts_is_a_few_studies(studies):
    members = {}
    for pk, (area, phase, _) in enumerate(studies):
        for cohort in ("all", f"area:{area}", f"phase:{phase}"):
            members.setdefault(cohort, set()).add(pk)
    shown = cohorts.safe(members, {pk: study[2] for pk, study in enumerate(studies)})
    differences = [members[first] ^ members[second] for first, second in combinations(shown, 2)]
    for kind in ("area", "phase"):
        differences.append(members["all"].difference(*(members[name] for name in shown if name.startswith(kind))))
    assert not [studies for studies in differences if 0 < len(studies) < 5]
    assert all(len(members[name]) >= 5 and len({studies[pk][2] for pk in members[name]}) >= 3 for name in shown)


def test_no_page_or_filter_names_a_peer_or_moves_their_figures(world):
    details = {"therapeutic_area": "Peer area", "indication": "Peer disease", "phase": "Peer phase"}
    world.peers(1.3, 6.3, 9.7, 12.4, **details)
    world.peers(47.3, therapeutic_area="Oncology", indication="Rare", phase="3")
    world.study("Viewer", "CRO-own", 8, therapeutic_area="Oncology", indication="Rare", phase="3")
    queries = [{}, {"area": "Oncology", "indication": "Rare"}, {"cohort": "phase:3"}, dict.fromkeys(FILTERS, "x\0")]
    for query in queries:
        for path in PAGES:
            text = re.sub(r"\d\d:\d\d UTC", "", world.page("Viewer", path, **query).text)  # the minute may be 47
            assert not re.search(
                r"Peer\d|CRO-peer|Peer (area|disease|phase)|\b(47|1\.3|6\.3|9\.7|12\.4)\b(?![:\d])[ ,\]]", text
            )
        [row] = (r for r in world.page("Viewer", "peers/", **query).context["rows"] if r.peers.measure.is_timed)
        assert (row.peers.cohort, row.peers.quartiles) == ("all", (6, 10, 12))


def test_like_is_compared_with_like_under_the_presets_name(world):
    # The readers agree on 8 of 10 cases, and each calls half of them PD: kappa is (0.8 − 0.5) / 0.5.
    first, second = ["PD"] * 5 + ["SD"] * 5, ["PD"] * 4 + ["SD"] * 5 + ["PD"]
    for at, trial in enumerate(world.peers(*[None] * 5)):
        endpoints = [
            {"key": "secret", "preset": "recist-1.1", "weights": "linear" if at == 0 else "quadratic"},
            {"key": "secret-custom", "scale": "nominal", "levels": "SD, PD, NE"},
            {"key": "secret-few", "preset": "recist-1.1", "weights": "linear"},
        ]
        trial.write("endpoints", endpoints)
        reads = reads_of("secret", A=first, B=second) + reads_of("secret-custom", A=first, B=first)
        trial.write("reads", reads + reads_of("secret-few", A=first[3:7], B=first[3:7]))
    rows = world.rows("Viewer")
    assert [(row["endpoint"], row["median"]) for row in rows if row["metric"] == "kappa"] == [("recist-1.1", 0.6)]
    assert {row["metric"] for row in rows} == {"kappa", "adjudication_rate"}
    assert "secret" not in str(rows)


def test_every_current_result_counts_however_few_its_subjects(world):
    first, second = ["PD"] * 5 + ["SD"] * 5, ["PD"] * 4 + ["SD"] * 5 + ["PD"]
    for trial in world.peers(*[None] * 5):
        trial.write("endpoints", [{"key": "response", "preset": "recist-1.1"}])
        reads = [
            {"subject": at % 4, "visit": f"Week {at}", "endpoint": "response", "reader": reader, "value": value}
            for reader, values in (("A", first), ("B", second))
            for at, value in enumerate(values)
        ]
        trial.write("reads", reads)
    assert [row["median"] for row in world.rows("Viewer", metric="kappa")] == [0.6]


def test_a_method_or_structure_that_may_be_one_cros_brand_is_not_shown(world):
    trials = [*world.peers(*[None] * 5), world.study("Viewer", "CRO-own")]
    for trial in trials:
        scans = [(method, n, repeat) for method in ("leap", "BrandSeg") for n in range(10) for repeat in (1, 2)]
        rows = [
            {"subject": n, "method": method, "side": "total", "field_strength": 3, "repeat": repeat, "volume": volume}
            for method, n, repeat in scans
            for volume in [(3000 + 100 * n) * (0.99 if repeat == 1 else 1.01)]
        ]
        trial.write("volumes", rows + [{**row, "structure": "BrandIndex"} for row in rows])
        trial.write("volumetry_settings", [{"structures": "hippocampus, BrandIndex"}])
    rows = world.rows("Viewer", metric="unsigned_diff_pct")
    assert {(row["endpoint"].split("/")[0], row["basis"], row["median"]) for row in rows} == {("LEAP", "retest:3", 2)}
    assert "brandindex" in world.page("Viewer", "scorecards.csv").text
    assert "brand" not in str(world.rows("Viewer")).lower()
    cited = {
        (r["measure"].endpoint, text) for r in world.page("Viewer").context["rows"] for *_, text in r["references"]
    }
    assert cited == {("LEAP/hippocampus/total", "1.52%"), ("LEAP/hippocampus/total", "0.992")}


def test_a_methods_name_is_matched_whatever_its_case():
    measures = {
        measure_of("reproducibility", "icc_agreement", "", f"{name}/Hippocampus/total") for name in ("leap", "LEAP")
    }
    assert [measure.endpoint for measure, _ in measures] == ["LEAP/hippocampus/total"]


@pytest.mark.parametrize(("typed", "phase"), [("III", "3"), ("phase 1b/2a", "1/2"), ("II-III", "2/3"), ("Acme", "")])
def test_phases_are_recognised_as_people_type_them(typed, phase):
    assert cohorts.standard_phase(typed) == phase


def test_one_module_alone_reads_across_tenants():
    apps = Path(benchmarks.__file__).parent.parent
    sources = [*(apps / "benchmarks").glob("*.py"), apps / "api" / "benchmarks.py"]
    assert [path.name for path in sources if re.search(r"Study\.objects|ResultRow", path.read_text())] == ["peers.py"]
    assert [path.name for path in apps.rglob("*.py") if "__share_benchmarks" in path.read_text()] == ["peers.py"]
