from collections.abc import Sequence
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from apps.metrics.charts import Chart, forest
from apps.metrics.declarations import METRICS
from apps.metrics.figures import Figure, attention, first
from apps.metrics.units import MEASURED, RATE
from apps.reads import charts
from apps.reads.agreement import HEADLINES
from apps.reads.views.frame import Frame
from apps.records.terms import reader_names
from apps.studies.access import Access, study_view

BASES = ("inter", "intra", "change")
LIMITS = ("bias", "loa_low", "loa_high")
COMPONENTS = ("ccc", "pearson_r", "scale_shift", "location_shift")


@study_view
def agreement(request: HttpRequest, access: Access) -> HttpResponse:
    frame = Frame(request, access)
    # A large pool has hundreds of pairs, so agreement on change is fetched only for the one in close-up.
    pair = request.GET.get("of", "").replace("\x00", "").partition(":")[2] if access.unblinded else ""
    drawn = Q(metric__in=charts.LEADING) & (~Q(basis="change") | Q(group=pair))
    figures = frame.figures(Q(by__in=("", "level")) | drawn, basis__in=BASES)
    whole = [figure for figure in figures if not figure.by]
    bases = {figure.basis: figure.basis_label for figure in whole}
    metrics = dict.fromkeys(figure.metric for figure in whole)
    cards = [f for f in whole if f.metric in HEADLINES and f.basis == "inter"]
    cards += [f for f in whole if f.metric in ("kappa", "ccc") and f.basis != "inter"]
    by_level = {figure.group: figure for figure in figures if figure.by == "level"}
    levels = [(level, by_level[level]) for level in (frame.spec.categories if frame.spec else ()) if level in by_level]
    forests = [
        charts.by_group(figures, metric, basis, by)
        for basis, by in (("inter", "pair"), ("intra", "reader"))
        for metric in charts.LEADING
    ]
    return frame.render(
        "agreement",
        any(figure.n for figure in whole),
        attention=attention(figures),
        cards=cards,
        dominant=_dominant_level(frame, whole),
        size_ccc=first(whole, "ccc", basis="inter"),
        change_ccc=first(whole, "ccc", basis="change"),
        bases=[bases[basis] for basis in BASES if basis in bases],
        table=[(METRICS[key], [first(whole, key, basis=b) for b in BASES if b in bases]) for key in metrics],
        forests=[*forests, forest("Agreement on each level", METRICS["category_agreement"], levels)],
        pair_bands=[figure for figure in figures if figure.by and figure.band and figure.value is None],
        influential=[(label, _influential(frame, basis)) for basis, label in bases.items() if basis != "intra"],
        **(_close_up(frame, figures) if access.unblinded else {}),
    )


def _dominant_level(frame: Frame, whole: Sequence[Figure]) -> dict[str, Any] | None:
    """Set where kappa is low, though the readers mostly agree, because most reads are of one level."""
    kappa, ac1, agreed = (first(whole, key, basis="inter") for key in ("kappa", "gwet_ac1", "percent_agreement"))
    if not (kappa and ac1 and ac1.value is not None and (kappa.value or 0) <= 0.6 < ac1.value):
        return None
    levels = frame.rows("levels")
    top = max(levels, key=lambda level: level["reads"])
    share = top["reads"] / sum(level["reads"] for level in levels)
    return {"level": top["level"], "share": RATE.text(share, 0), "ac1": ac1, "agreed": agreed} if share >= 0.7 else None


def _influential(frame: Frame, basis: str) -> list[dict[str, Any]]:
    rows = frame.rows("influential", f"{basis}:") if frame.spec and frame.spec.is_continuous else []
    for row in rows:
        low, high = min(row["reads"]), max(row["reads"])
        row["tenfold"] = (
            basis == "inter" and low > 0 and any(0.8 < high / low / slip < 1.25 for slip in (10, 100, 1000))
        )
        row["reads"] = [f"{value:g}" if basis == "inter" else f"{MEASURED.number(value, 0)}%" for value in row["reads"]]
    return rows


def _close_up(frame: Frame, figures: Sequence[Figure]) -> dict[str, Any]:
    """One pair's reads, or one reader's two reads; at first, those of the pair that agrees least."""
    choices = {
        f"{f.basis}:{f.group_key}": f for f in figures if f.by and f.n and f.metric in ("kappa", "icc_agreement")
    }
    if not choices:
        return {}
    query = frame.request.GET
    wanted = query.get("of") or (f"intra:{query['reader']}" if "reader" in query else f"inter:{query.get('pair')}")
    key = wanted if wanted in choices else min(choices, key=lambda k: (choices[k].basis != "inter", choices[k].badness))
    chosen, names = choices[key], reader_names([frame.access.study.pk])[frame.access.study.pk]
    one, other = ("First read", "Re-read") if chosen.by == "reader" else (names[c] for c in chosen.group_key.split("|"))
    own = frame.figures(Q(basis=chosen.basis) | Q(metric="direction_rate", by="pair"), group=chosen.group_key)
    limits = [figure for figure in own if figure.metric in LIMITS]
    drawn: list[Chart] = []
    if table := frame.detail("points" if limits else "confusion", key):
        drawn = (
            [charts.scatter(table, one, other, chosen.n), charts.bland_altman(table, one, other, chosen.n, limits)]
            if limits
            else [charts.confusion(table, one, other)]
        )
    return {
        "choices": sorted(choices.items(), key=lambda choice: BASES.index(choice[1].basis)),
        "chosen": chosen,
        "first_reader": one,
        "direction": first(own, "direction_rate", by="pair") if chosen.basis == "inter" else None,
        "components": [figure for figure in own if figure.metric in COMPONENTS],
        "limits": limits,
        "close_ups": drawn,
    }
