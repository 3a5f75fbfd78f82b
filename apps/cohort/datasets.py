"""Subjects and their clinical outcomes."""

from apps.cohort import apoe
from apps.cohort.missing import may_be_missing
from apps.cohort.models import Outcome, Subject
from apps.records.datasets import Dataset
from apps.records.sheet import Sheet
from apps.records.store import Stored


def _skip_missing(sheet: Sheet, stored: Stored) -> None:
    sheet.skip(sheet.given["value"] & sheet.empty("value"), "missing value")


SUBJECTS = Dataset(
    name="subjects",
    title="Subjects",
    noun="subject",
    about="Each subject's site, diagnosis and follow-up.",
    model=Subject,
    parsers=may_be_missing(Subject, "diagnosis", "age", "sex", "conversion_month", "followup_month", apoe=apoe.parse),
    terms={"site": "site", "diagnosis": "diagnosis"},
)

OUTCOMES = Dataset(
    name="outcomes",
    title="Outcomes",
    noun="outcome",
    about="One subject's score on one clinical scale, at one month.",
    model=Outcome,
    parsers=may_be_missing(Outcome, "value"),
    terms={"measure": "measure"},
    normalize=_skip_missing,
)
