import pytest

from tests.reads.cast import counted, courses, flagged, load_duels, verdicts, weak_panel

PAIRS = (("A", "B"), ("A", "C"), ("B", "C"))


def either_way(pair, turn):
    return pair if turn % 2 else pair[::-1]


def test_a_reader_who_is_seldom_chosen_is_red(cast, trial):
    load_duels(trial, weak_panel())
    assert flagged(trial) == {("endorsement_rate", "Adams"): "red", ("disagreement_index", "Adams"): "red"}
    [exact], [rounded] = (
        trial.figures(user, metric="endorsement_rate", flag="red") for user in (None, cast.sponsor_viewer)
    )
    assert exact.sentence == "Adams was chosen in 8 of 80 adjudications on response, fewer than chance explains."
    assert rounded.sentence.startswith(f"{exact.group_key} was chosen in 10% of 80")
    assert "p =" not in rounded.method


def test_many_visits_of_a_few_subjects_are_not_much_evidence(trial):
    trial.write("reads", courses(A=["SD " * 10] * 3, B=["PD " * 10] * 3))
    trial.write("adjudications", [row for week in range(6, 61, 6) for row in verdicts(*"BBB", visit=f"Week {week}")])
    assert counted(trial, "endorsement_rate", by="reader", group="A") == (0, 30)
    assert flagged(trial) == {}
    assert "Too few adjudications" in trial.browser.get(f"{trial.url}agreement/scorecards/").text


@pytest.mark.validates("direction_rate", oracle="Worked example", tolerance=0)
def test_a_reader_who_calls_higher_is_red_and_their_partners_are_not(trial):
    load_duels(
        trial,
        [
            (*(pair if "A" in pair else either_way(pair, turn)), pair[turn // 2 % 2], "J")
            for turn in range(40)
            for pair in PAIRS
        ],
    )
    assert counted(trial, "direction_rate", by="reader", group="B") == (20, 80)
    assert counted(trial, "direction_rate", by="pair", group="A|B") == (40, 40)
    assert flagged(trial) == {("direction_rate", "A"): "red"}


def test_with_three_reads_being_lower_more_often_is_no_bias(trial):
    trial.write("reads", courses(A=["PD", "SD", "SD"] * 60, B=["SD", "PD", "SD"] * 60, C=["SD", "SD", "PD"] * 60))
    assert counted(trial, "direction_rate", by="reader", group="A") == (60, 180)
    assert flagged(trial) == {}


def test_a_reader_who_changes_direction_has_drifted(trial):
    load_duels(
        trial,
        [
            (*either_way(pair, turn // 20 if "A" in pair else turn), pair[turn // 2 % 2], "J")
            for turn in range(40)
            for pair in PAIRS
        ],
    )
    assert trial.figure("direction_drift", by="reader", group="A").value == 1
    assert flagged(trial) == {("direction_drift", "A"): "red"}


def test_a_reader_who_stops_being_chosen_has_drifted(trial):
    load_duels(
        trial,
        [
            (*either_way(pair, turn), pair[turn // 20 if "A" in pair else turn // 2 % 2], "J")
            for turn in range(40)
            for pair in PAIRS
        ],
    )
    assert trial.figure("endorsement_drift", by="reader", group="A").value == -1
    assert flagged(trial) == {("endorsement_drift", "A"): "red"}


@pytest.mark.validates("adjudicator_preference", oracle="Worked example", tolerance=0)
def test_an_adjudicator_who_alone_favours_a_reader_is_red(trial):
    judges = [("Partial", "A") if turn % 8 < 2 else ("Fair", "AB"[turn // 2 % 2]) for turn in range(120)]
    load_duels(trial, [(*either_way(("A", "B"), turn), chosen, judge) for turn, (judge, chosen) in enumerate(judges)])
    assert counted(trial, "adjudicator_preference", by="adjudicator", group="Partial") == (30, 30)
    assert flagged(trial)["adjudicator_preference", "Partial"] == "red"


@pytest.mark.validates("earlier_progression_rate", oracle="Worked example", tolerance=0)
def test_an_adjudicator_who_takes_the_earlier_progression_is_amber(trial):
    load_duels(
        trial, [(*either_way(("A", "B"), turn), either_way(("A", "B"), turn)[turn < 2], "J") for turn in range(20)]
    )
    assert counted(trial, "earlier_progression_rate", by="adjudicator", group="J") == (18, 20)
    assert flagged(trial) == {("earlier_progression_rate", "J"): "amber"}
