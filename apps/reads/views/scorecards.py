from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from natsort import natsort_key

from apps.metrics.declarations import METRICS
from apps.metrics.figures import SEVERITY, Figure
from apps.metrics.results import OK
from apps.reads import screening, slots
from apps.reads.monitoring_charts import control_charts, funnel
from apps.reads.views.frame import Frame
from apps.records.terms import reader_names
from apps.studies.access import Access, study_view

OF_READERS = (
    "adjudication_rate",
    "endorsement_rate",
    "disagreement_index",
    "direction_rate",
    "direction_drift",
    "endorsement_drift",
)
OF_ADJUDICATORS = ("adjudicator_preference", "earlier_progression_rate", "neither_rate")
FUNNELS = {
    "endorsement_rate": "Adjudications",
    "disagreement_index": "Double-read units",
    "direction_rate": "Subjects with a difference",
}


@dataclass
class Scorecard:
    figures: dict[str, Figure] = field(default_factory=dict)

    @property
    def worst(self) -> Figure:
        return min(self.figures.values(), key=lambda figure: SEVERITY[figure.flag])

    def is_conclusive(self, enough: int) -> bool:
        """Whether a weak reader would have been found, or the interval rules one out anyway."""
        rate = self.figures.get("endorsement_rate")
        return rate is not None and rate.status == OK and (rate.subjects >= enough or (rate.low or 0) > screening.WEAK)


@study_view
def scorecards(request: HttpRequest, access: Access) -> HttpResponse:
    frame = Frame(request, access)
    basis = frame.spec.trigger_basis if frame.spec else ""
    figures = frame.figures(
        Q(basis__in=("", basis)), by__in=("reader", "adjudicator"), metric__in=OF_READERS + OF_ADJUDICATORS
    )
    readers, adjudicators = _cards(figures, "reader"), _cards(figures, "adjudicator")
    names = reader_names([access.study.pk])[access.study.pk]
    chosen = readers.get(request.GET.get("reader", ""))
    flagged = [f for f in (chosen.figures.values() if chosen else figures) if f.flag]
    periods = frame.detail("periods", chosen.worst.group_key) if chosen else None
    enough = screening.enough_adjudications(max(len(readers), 2))
    return frame.render(
        "scorecards",
        readers,
        attention=sorted(flagged, key=lambda figure: SEVERITY[figure.flag]),
        may_be_slots=any(slots.looks_like_slot(names[code]) for code in readers),
        chosen=chosen,
        control_charts=control_charts(periods) if periods else [],
        funnels=[funnel(figures, metric, counted) for metric, counted in FUNNELS.items()],
        readers=_table(readers, OF_READERS),
        adjudicators=_table(adjudicators, OF_ADJUDICATORS),
        preferences=sorted(frame.rows("preferences"), key=lambda row: row["p"])[:20] if adjudicators else [],
        false_alarms=f"{screening.FALSE_ALARMS:.0%}",
        amber_alarms=f"{screening.FALSE_ALARMS * screening.AMBER_FACTOR:.0%}",
        weak=f"{screening.WEAK:.0%}",
        enough=enough,
        conclusive=[code for code, card in readers.items() if card.is_conclusive(enough)],
    )


def _cards(figures: Sequence[Figure], by: str) -> dict[str, Scorecard]:
    cards: dict[str, Scorecard] = defaultdict(Scorecard)
    for figure in figures:
        if figure.by == by:
            cards[figure.group_key].figures[figure.metric] = figure
    return dict(cards)


def _table(cards: dict[str, Scorecard], metrics: Sequence[str]) -> dict[str, list]:
    keys = [key for key in metrics if any(key in card.figures for card in cards.values())]
    ranked = sorted(cards.values(), key=lambda card: (SEVERITY[card.worst.flag], natsort_key(card.worst.group)))
    return {
        "columns": [METRICS[key] for key in keys],
        "rows": [(card, [card.figures.get(key) for key in keys]) for card in ranked],
    }
