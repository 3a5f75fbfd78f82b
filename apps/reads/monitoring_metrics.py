"""Metrics of adjudication, of single readers and adjudicators, and of site against central reads."""

from typing import Any

from apps.metrics.agreement import FEWEST_CASES
from apps.metrics.declarations import Blinded, Metric
from apps.metrics.sources import YOUNG_CONKLIN
from apps.metrics.units import COUNT, RATE, Unit
from apps.reads.screening import AMBER_FACTOR, BUDGET, EARLIER_PROGRESSION, FALSE_ALARMS

POINTS = Unit("difference of two shares, from −1 to 1", 0, " points", factor=100, bounds=(-1, 1))
AMIT = ("Amit O, et al. Eur J Cancer 2011;47:1772.",)


def _rate(key: str, title: str, meaning: str, definition: str, page: str, **options: Any) -> Metric:
    return Metric(key, title, meaning, definition, **{"unit": RATE, "min_n": FEWEST_CASES, "page": page, **options})


def _screened(key: str, title: str, meaning: str, definition: str, test: str, sentence: str, **options: Any) -> Metric:
    rule = (
        f"{test} Each subject counts once. Red if p ≤ {BUDGET[key]:g} divided by the number tested, and amber up to "
        f"{AMBER_FACTOR} times that. Together, such tests give equal readers a red flag on at most "
        f"{FALSE_ALARMS:.0%} of endpoints."
    )
    return _rate(key, title, meaning, definition, "scorecards", flag_rule=rule, sentence=sentence, **options)


_DRIFT_TEST = "Fisher's exact test, two-sided. Others are retested without the subjects of a reader who is red."

METRICS = (
    _screened(
        "endorsement_rate",
        "Endorsement rate",
        "How often the adjudicator sides with a reader. Between two equal readers it is about a half.",
        "Adjudications that chose the reader / adjudications of the reader's cases.",
        "One-sided binomial test against an equal chance for each of a case's readers.",
        "{group} was chosen in {count} of {n} adjudications on {endpoint}, fewer than chance explains.",
        blinded=Blinded.ROUNDED,
    ),
    _screened(
        "disagreement_index",
        "Disagreement index",
        "How much of a reader's work is overruled. It is high if they both differ often and lose.",
        "Adjudications that didn't choose the reader / units that the reader double-read, at the level where "
        "adjudication happens.",
        "One-sided binomial test against the panel's share among subjects followed about as long, and only for a "
        "reader whose endorsement is also low (p ≤ 0.05).",
        "{group} was overruled in {count} of {n} double reads on {endpoint}, more than chance explains.",
        blinded=Blinded.ROUNDED,
    ),
    _screened(
        "direction_rate",
        "Calls higher",
        "Where readers differ, how often this one gives the larger measurement or the later level, such as PD.",
        "Subjects on whose discordant cases the reader was mostly higher / those on which they were mostly higher or "
        "mostly lower. Off-scale reads are dropped. For a pair, it describes the first of the two.",
        "Two-sided sign test. Others are retested without the subjects of a reader who is red. Never red on a "
        "measurement with no tolerance.",
        "{group} differs from co-readers in one direction on {endpoint}: higher for {count} subjects, "
        "lower for {rest}.",
    ),
    _screened(
        "direction_drift",
        "Drift in direction",
        "Whether a reader has come to call higher or lower than they did.",
        "“Calls higher” after the reader's median read date, minus the same up to it. Newcombe's interval.",
        _DRIFT_TEST,
        "{group} has drifted on {endpoint}: their share of higher calls moved by {value}.",
        unit=POINTS,
    ),
    _screened(
        "endorsement_drift",
        "Drift in endorsement",
        "Whether a reader's later reads fare differently in adjudication from their earlier ones.",
        "The share of decided subjects that chose the reader after their median read date, minus the same up to it. "
        "Newcombe's interval.",
        _DRIFT_TEST,
        "{group} has drifted on {endpoint}: their endorsement moved by {value}.",
        unit=POINTS,
    ),
    _screened(
        "adjudicator_preference",
        "Preference for one reader",
        "How often an adjudicator chooses the reader whom they favour most, compared with the other adjudicators.",
        "Decided subjects of that reader for which this adjudicator chose them / all such subjects. A sole adjudicator "
        "is never flagged, since favour can't then be told from a reader's merit.",
        "The larger p of Fisher's test against the other adjudicators and a binomial test against chance.",
        "{group} chose one reader in {count} of {n} adjudications on {endpoint}, more than other adjudicators do.",
    ),
    _rate(
        "earlier_progression_rate",
        "Chooses the earlier progression",
        "Where readers date progression differently, how often the adjudicator takes the earlier date.",
        "Subjects whose chosen reader gave the earliest progression / decided subjects discordant on its date.",
        "scorecards",
        flag_rule=f"Amber if a two-sided binomial test gives p ≤ {EARLIER_PROGRESSION:g} divided by the number of "
        "adjudicators. Never red: where readers tend to miss progression, the earlier date is more often right.",
        sentence="{group} chose the earlier progression for {count} of {n} subjects on {endpoint}, far from half.",
    ),
    _rate(
        "neither_rate",
        "Chooses neither",
        "How often an adjudicator sides with none of the primary readers.",
        "Adjudications that chose no reader / adjudications.",
        "scorecards",
    ),
    _rate(
        "adjudication_rate",
        "Adjudication rate",
        "How often the primary readers differ. It depends on the unit: one discordant visit is enough for a subject.",
        "Double-read units with a discordant case / double-read units. Reads are discordant if their levels differ, or "
        "if measurements differ by more than the endpoint's tolerance, as a share of their mean. Progression, best "
        "response (unconfirmed) and their dates are compared per subject, over the timepoints that both readers read. "
        "Under the charter's trigger it is the adjudication rate, and under any other basis discordance. A quarter "
        "has the cases last read in it. By follow-up, each subject is cut at that many timepoints. Wilson interval, "
        "or the jackknife's where subjects give several units. Of the rates on progression and response, blinded users "
        "get only the trigger's.",
        "adjudication",
        good="low",
        references=(YOUNG_CONKLIN,),
        blinded=Blinded.ROUNDED,
        column="Adjudication",
    ),
    _rate(
        "adjudicated_rate",
        "Adjudicated",
        "How much has in fact been adjudicated.",
        "Units with a recorded adjudication / double-read units, at the level where adjudication happens.",
        "adjudication",
    ),
    Metric(
        "adjudication_backlog",
        "Awaiting adjudication",
        "How many met the charter's trigger and have no adjudication yet.",
        "A count of the trigger's units, out of the n that met it. Each has waited since the case that first met it "
        "was last read, or else scanned.",
        COUNT,
        good="low",
        page="adjudication",
    ),
    _rate(
        "early_discrepancy_rate",
        "Early discrepancy rate",
        "Of the progressions that sites call, how many central review finds later or not at all.",
        "(Site only + site earlier) / all site progressions. The central progression is the chosen reader's, or else "
        "the one on which the primary readers agree. Other subjects are pending and left out.",
        "site-reads",
        references=AMIT,
    ),
    _rate(
        "late_discrepancy_rate",
        "Late discrepancy rate",
        "Of the discrepancies on progression, how many have the site behind central review.",
        "(Central only + site later) / all discrepancies, leaving out pending subjects.",
        "site-reads",
        references=AMIT,
    ),
)
