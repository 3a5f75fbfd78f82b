"""Raising and clearing findings as runs are published."""

from collections import defaultdict
from typing import Any

from django.db.models import Q
from django.utils import timezone

from apps.accounts.models import User
from apps.findings.models import Finding, Flag, Status, Step
from apps.metrics import presenter
from apps.metrics.figures import Figure, attention
from apps.metrics.models import ResultRow, Run
from apps.metrics.results import RED
from apps.metrics.units import COUNT
from apps.studies.access import Access


def follow(run: Run, **kwargs: Any) -> None:
    """Bring the findings of the run's analysis into line with it, once for each audience."""
    own = Finding.objects.filter(study=run.study, analysis=run.analysis).select_for_update()
    findings = {(finding.metric, finding.endpoint): finding for finding in own}
    if not findings and not ResultRow.objects.filter(run=run).exclude(flag="").exists():
        return
    flags = {(flag.finding_id, flag.blinded): flag for flag in Flag.objects.filter(finding__in=findings.values())}
    for blinded in (False, True):
        flagged: dict[tuple[str, str], list[Figure]] = defaultdict(list)
        for figure in presenter.figures(Access(User(), run.study, not blinded), ~Q(flag=""), runs=Q(run=run)):
            if figure.flag:
                flagged[figure.metric, figure.endpoint].append(figure)
        for metric, endpoint in [key for key in flagged if key not in findings]:
            findings[metric, endpoint] = Finding.objects.create(
                study=run.study, analysis=run.analysis, metric=metric, endpoint=endpoint
            )
        for key, finding in findings.items():
            flag = flags.get((finding.pk, blinded))
            if key in flagged:
                _raise(flag or Flag(finding=finding, study=run.study, blinded=blinded), flagged[key])
            elif flag and flag.level:
                flag.level, flag.worst = "", {}
                flag.save()
                _record(flag, "No longer flagged.")


def _raise(flag: Flag, figures: list[Figure]) -> None:
    """A finding is news again when another group is flagged, amber turns red, or a count that was closed grows."""
    now = {f"{f.basis}/{f.by}/{f.group_key}": (f.flag == RED, _count(f)) for f in figures}
    is_news = any(
        group not in flag.worst
        or red > flag.worst[group][0]
        or (flag.status == Status.CLOSED and count > flag.worst[group][1])
        for group, (red, count) in now.items()
    )
    verb = "Flagged" if flag.pk is None else "Flagged more widely or strongly" if flag.level else "Flagged again"
    lead = attention(figures)[0]
    flag.level, flag.sentence = lead.flag, lead.sentence
    flag.worst |= {group: list(map(max, marks, flag.worst.get(group, marks))) for group, marks in now.items()}
    if is_news:
        flag.status, flag.raised_at = Status.OPEN, timezone.now()
        _record(flag, f"{verb}: {flag.sentence}")
    flag.save()


def _count(figure: Figure) -> float:
    return figure.value or 0 if figure.declared.unit is COUNT else 0


def _record(flag: Flag, summary: str) -> None:
    Step.objects.create(finding_id=flag.finding_id, blinded=flag.blinded, summary=summary)
