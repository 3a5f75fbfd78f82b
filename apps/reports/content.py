"""What a report says, whichever file it goes into. All of it is as the person who asks may see it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils import timezone

from apps.accounts.models import User
from apps.findings import reading
from apps.metrics import presenter, runs
from apps.metrics.declarations import METRICS, Metric
from apps.metrics.figures import PUBLIC, Figure, public_row
from apps.reports import cuts, summaries
from apps.reports.models import Cut
from apps.studies.access import Access, open_studies

RESULT_COLUMNS = ("study", *PUBLIC)
#: Which results a report holds. Breakdowns can run to tens of thousands, and only the spreadsheets list them.
HEADLINES, WHOLE_STUDY, EVERYTHING = Q(headline=True), Q(headline=True) | Q(by=""), Q()


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    user: User
    #: Labelled facts about what it covers.
    facts: dict[str, Any]
    #: The studies whose results lag behind their data.
    behind: list[str]
    findings: list[dict[str, Any]]
    figures: list[Figure]
    codes: Mapping[int, str]
    cut: Cut | None = None
    table: summaries.Table | None = None
    made_at: datetime = field(default_factory=timezone.now)

    @property
    def file_name(self) -> str:
        return f"{self.title} {self.made_at:%Y-%m-%d}"

    def results(self) -> Iterator[list[Any]]:
        return ([self.codes[figure.study_id], *public_row(figure)] for figure in self.figures)


def metrics_in(keys: set[str]) -> list[Metric]:
    return [metric for key, metric in METRICS.items() if key in keys]


def of_study(access: Access, cut: Cut | None, wanted: Q) -> Report:
    study, state = access.study, runs.state(access.study)
    details = cut.details if cut else cuts.details_of(study)
    audience = "unblinded" if access.unblinded else "blinded"
    facts = {
        "Sponsor": details["sponsor"],
        "CRO": details["cro"],
        "Phase": details["phase"],
        "Indication": details["indication"],
        "View": audience.capitalize(),
        "Data version": cut.version if cut else study.version,
        **({"Cut taken": cut.created_at, "By": str(cut.created_by)} if cut else {"Results as of": state.as_of}),
    }
    return Report(
        title=f"{details['code']} report" + (f", {cut}" if cut else ""),
        subtitle=details["title"],
        user=access.user,
        facts={label: value for label, value in facts.items() if value},
        behind=[] if cut or state.status == runs.CURRENT else [study.code],
        findings=cut.findings[audience] if cut else reading.with_last_notes(reading.flags_in(access)),
        figures=presenter.figures(access, wanted, runs=cut.runs if cut else presenter.CURRENT),
        codes={study.pk: details["code"]},
        cut=cut,
    )


def of_portfolio(user: User, filters: Mapping[str, str]) -> Report:
    studies = summaries.studies_matching(user, filters)
    accesses = open_studies(user, studies)
    table, flags = summaries.table(accesses), reading.flags_in(*accesses)
    unblinded = sum(access.unblinded for access in accesses)
    facts = {
        "Studies": f"{len(accesses):,}",
        "Matching": filters.get("q"),
        "With": filters.get("partner"),
        "View": f"Unblinded on {unblinded:,} of them" if unblinded else "Blinded",
    }
    return Report(
        title="Portfolio report",
        subtitle=str(user.organization or ""),
        user=user,
        facts={label: value for label, value in facts.items() if value},
        behind=[line.study.code for line in table.lines if line.state.status != runs.CURRENT],
        findings=reading.with_last_notes(flags.filter(reading.LIVE)),
        figures=table.headlines,
        codes={access.study.pk: access.study.code for access in accesses},
        table=table,
    )
