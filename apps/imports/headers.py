"""Matches a file's titles with a dataset's columns."""

import re
from functools import cache

from apps.imports.grids import plain
from apps.records.datasets import Dataset

_ANYWHERE = {
    "subject": "subject id, subject number, subject no, subj, subj id, usubjid, patient, patient id, patient number, "
    "patient no, participant, participant id, ptid, case, case id, record id, tcia id, rid",
    "visit": "visit name, visit label, timepoint, time point name, session, viscode, event name",
    "site": "site id, site number, site no, site code, centre, center, centre id, center id",
    "scan_date": "exam date, image date, imaging date, acquisition date, date of scan, date of exam, study date",
    "read_date": "date read, date of read, reading date, review date",
    "lesion": "lesion id, lesion number, lesion no",
    "image": "image id, image number",
    "endpoint": "end point, criteria, criterion, parameter, paramcd, test code",
    "modality": "imaging modality, scan type, exam type",
}
#: Usual titles beyond a column's name and label, by dataset.
SYNONYMS = {
    "subjects": {
        "diagnosis": "baseline diagnosis, dx, dx_bl",
        "age": "age years, age at baseline, baseline age",
        "sex": "gender, ptgender",
        "apoe": "apoe4, apoe genotype",
    },
    "outcomes": {
        "month": "months, visit month",
        "measure": "instrument, outcome, scale, test",
        "value": "result, score",
    },
    "milestones": {
        "event": "milestone name, event name, milestone",
        "date": "actual date, event date, milestone date, date completed",
        "version": "charter version",
        "note": "notes, comment, comments",
    },
    "amendments": {
        "reference": "ref, version, guideline version, amendment, amendment number, amendment no",
        "date": "amendment date, issue date, date issued, effective date",
        "technical": "is technical, technical change",
        "kind": "type",
        "cause": "reason, root cause",
        "summary": "description, details",
    },
    "exams": {
        "received_date": "received, receipt date, date received",
        "qc_date": "date of qc, qc completed",
        "quality": "qc, qc result, qc outcome, qc status, image quality",
        "cause": "root cause, failure cause",
    },
    "reads": {
        "reader": "reader id, reader name, rater, observer, radiologist, reviewer, assessor, evaluator",
        "value": "response, overall response, result, rating, score, grade",
        "role": "reader role, reader type, read type",
        "occasion": "read number, repeat, replicate, repl, reading number",
        "accepted": "accepted flag, accepted read",
    },
    "adjudications": {
        "adjudicator": "adjudicator id, adjudicator name, adjudicated by",
        "chosen": "chosen reader, selected reader, endorsed reader, selected, agreed with",
        "date": "adjudication date, date adjudicated",
        "reason": "rationale, comment, comments",
    },
    "reader_slots": {
        "reader": "person",
    },
    "volumes": {
        "volume": "vol, volume mm3, volume ml, volume cm3, volume cc",
        "side": "laterality, hemisphere, hemi",
        "icv": "estimated total intracranial vol, intracranial vol, icv mm3, icv ml, icv cm3, "
        "etiv, tiv, intracranial volume",
        "qc": "qc status, qc result",
        "field_strength": "field, tesla, magnetic field strength, fldstreng",
        "repeat": "run",
        "method": "algorithm, pipeline, software",
        "structure": "region, roi",
        "unit": "units",
        "vendor": "manufacturer",
        "model": "scanner model",
    },
}
#: Usual words for a column's codes, by their letters and digits.
CODES = {
    ("reads", "role"): dict.fromkeys(("central", "independent", "bicr"), "primary")
    | dict.fromkeys(("local", "investigator"), "site")
    | {"adjudication": "adjudicator"},
    ("adjudications", "chosen"): {"neither": "", "none": ""},
    ("milestones", "event"): {"fpi": "first_patient_in", "fsi": "first_patient_in", "dbl": "database_lock"},
    ("exams", "quality"): {"passed": "pass", "notevaluable": "non-evaluable", "pending": ""},
    ("volumes", "qc"): {"passed": "pass", "failed": "fail"},
}
#: What a title may add without changing its meaning. “Age (months)” is not an age in years.
_ASIDE = re.compile(
    r"\s*[(\[](mm|years?|t|tesla|y(es)?/no?|required|optional|[dmy]{1,4}([-./ ][dmyon]{1,4}){2})[)\]]$", re.I
)


@cache
def _known(dataset: Dataset) -> dict[str, tuple[int, str]]:
    """Each title's rank and column. A column's own name beats any synonym."""
    usual = _ANYWHERE | SYNONYMS.get(dataset.name, {})
    known = {}
    for name in dataset.columns:
        for title in usual.get(name, "").split(", "):
            known[plain(title)] = 1, name
    for name, column in dataset.columns.items():
        known[plain(column.label)] = known[plain(name)] = 0, name
    known.pop("", None)
    return known


def meaning(title: str, dataset: Dataset) -> tuple[int, str] | None:
    return _known(dataset).get(plain(_ASIDE.sub("", title[:200])))


def candidates(header: list[str], dataset: Dataset) -> dict[str, list[int]]:
    """For each of our columns, the positions of the titles that fit it best."""
    found = sorted((*meant, at) for at, title in enumerate(header) if (meant := meaning(title, dataset)))
    best: dict[str, int] = {}
    positions: dict[str, list[int]] = {}
    for rank, name, at in found:
        if best.setdefault(name, rank) == rank:
            positions.setdefault(name, []).append(at)
    return positions
