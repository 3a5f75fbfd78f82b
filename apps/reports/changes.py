"""What changed between two cuts, or since one, and which batches caused it. Both sides are as the user sees them."""

from dataclasses import dataclass

from django.db.models import Q
from django.http import Http404

from apps.metrics import presenter
from apps.metrics.declarations import ANALYSES, Analysis
from apps.metrics.figures import Figure
from apps.metrics.models import Run
from apps.metrics.targets import TARGETS
from apps.records import store
from apps.records.datasets import DATASETS
from apps.records.models import Batch
from apps.reports.cuts import cut_of
from apps.reports.models import Cut
from apps.reports.recomputing import COMPARED, same
from apps.studies.access import Access


@dataclass(frozen=True)
class Difference:
    figure: Figure
    before: Figure | None
    after: Figure | None

    @property
    def is_slight(self) -> bool:
        """Whether the value and its flag read the same on both sides."""
        return bool(
            self.before and self.after and (self.before.text, self.before.flag) == (self.after.text, self.after.flag)
        )


@dataclass(frozen=True)
class Changes:
    """One analysis's."""

    analysis: Analysis
    #: Headlines first, then flags that came or went, then the whole study's other figures. Slight ones come last.
    differences: list[Difference]
    #: The batches between the two that it reads, of those that the user may see.
    batches: list[Batch]
    other_causes: list[str]


def in_order(access: Access, cut: Cut, other_id: str) -> tuple[Cut, Cut | None]:
    """The cut and the one that a user asks to compare it with, the earlier first."""
    if other_id and not other_id.isdecimal():
        raise Http404("The study has no such cut.")
    other = cut_of(access, int(other_id[:20])) if other_id else None
    return (other, cut) if other and other.created_at < cut.created_at else (cut, other)


def between(access: Access, earlier: Cut, later: Cut | None) -> list[Changes]:
    """With no `later`, up to the current results."""
    later_runs = Q(pk__in=later.run_ids) if later else Q(study=access.study, is_current=True)
    old_runs, new_runs = (
        {r.analysis: r for r in Run.objects.filter(q)} for q in (Q(pk__in=earlier.run_ids), later_runs)
    )
    rerun = Q(run__analysis__in=[key for key in ANALYSES if old_runs.get(key) != new_runs.get(key)])
    before, after = (
        _figures(access, rerun & runs) for runs in (earlier.runs, later.runs if later else presenter.CURRENT)
    )
    differences = [
        Difference(figure, before.get(label), after.get(label))
        for label, figure in (before | after).items()
        if not _alike(before.get(label), after.get(label))
    ]
    differences.sort(key=_importance)
    span = Q(version__gt=earlier.version, version__lte=later.version if later else access.study.version)
    visible = list(store.batches_for(access).filter(span).select_related("user__organization").reverse())
    written = set(Batch.objects.filter(span, study=access.study).values_list("dataset", flat=True))
    found = []
    for key, analysis in ANALYSES.items():
        if own := [difference for difference in differences if difference.figure.analysis == key]:
            inputs, old, new = {*analysis.inputs, TARGETS.name}, old_runs.get(key), new_runs.get(key)
            causes = {
                "Changes to data that is hidden while you are blinded.": any(
                    not DATASETS[name].readable(access) for name in inputs & written
                ),
                "Time has passed, and a clock is still open.": old and new and old.day not in (None, new.day),
                "The portal's code for this analysis was upgraded.": old and new and old.code != new.code,
            }
            batches = [batch for batch in visible if batch.dataset in inputs]
            found.append(Changes(analysis, own, batches, [words for words, holds in causes.items() if holds]))
    return found


def _figures(access: Access, runs: Q) -> dict[tuple[str, ...], Figure]:
    figures = presenter.figures(access, runs=runs)
    return {(f.analysis, f.metric, f.endpoint, f.basis, f.by, f.group_key): f for f in figures}


def _alike(one: Figure | None, other: Figure | None) -> bool:
    return bool(one and other) and all(same(getattr(one, name), getattr(other, name)) for name in (*COMPARED, "band"))


def _importance(difference: Difference) -> tuple[bool, ...]:
    flags = {figure.flag if figure else "" for figure in (difference.before, difference.after)}
    return difference.is_slight, not difference.figure.headline, len(flags) == 1, bool(difference.figure.by)
