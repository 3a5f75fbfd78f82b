"""Subjects and their clinical outcomes."""

from apps.cohort import apoe
from apps.cohort.missing import may_be_missing
from apps.cohort.models import Outcome, Subject
from apps.records.datasets import Dataset
from apps.records.sheet import Sheet
from apps.records.store import Stored

SUBJECT_HEADERS = ("subject id", "patient", "patient id", "participant id", "ptid", "rid")


def _skip_missing(sheet: Sheet, stored: Stored) -> None:
    sheet.skip(sheet.given["value"] & sheet.empty("value"), "missing value")


SUBJECTS = Dataset(
    name="subjects",
    title="Subjects",
    noun="subject",
    about="Each subject's site, diagnosis and follow-up.",
    model=Subject,
    aliases={
        "subject": SUBJECT_HEADERS,
        "site": ("site id", "centre", "center"),
        "diagnosis": ("dx", "dx_bl"),
        "sex": ("gender", "ptgender"),
        "apoe": ("apoe4", "apoe genotype"),
    },
    parsers=may_be_missing(Subject, "diagnosis", "age", "sex", "conversion_month", "followup_month", apoe=apoe.parse),
    terms={"site": "site", "diagnosis": "diagnosis"},
)

OUTCOMES = Dataset(
    name="outcomes",
    title="Outcomes",
    noun="outcome",
    about="One subject's score on one clinical scale, at one month.",
    model=Outcome,
    aliases={"subject": SUBJECT_HEADERS, "measure": ("scale", "test"), "value": ("score",)},
    parsers=may_be_missing(Outcome, "value"),
    terms={"measure": "measure"},
    normalize=_skip_missing,
)
