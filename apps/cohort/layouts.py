"""SDTM's DM as subjects, and outcomes with a column for each scale."""

import re
from contextlib import suppress

from apps.imports import grids
from apps.imports.drafts import Draft
from apps.imports.registry import Layout, Shape, Wide, register
from apps.records import cells

_PER_YEAR = {"months": 12, "weeks": 365.25 / 7, "days": 365.25, "hours": 365.25 * 24}
_SCALE = re.compile(r"mmse|moca|faq|adas(cog)?(11|13|14)?|cdr(sb|sob)|adcsadl|ravlt\w*")
_TOTAL = re.compile(r"([ _](total|score))+$", re.IGNORECASE)


def _demographics(draft: Draft) -> None:
    """The treatment arm is never read."""
    for name in {"site", "age", "sex"} & draft.cells.keys():
        draft.derive(name, draft.theirs(draft.columns.get(name, "")))
    if "age" in draft.cells:
        draft.derive("age", grids.combined(_years, draft.cells["age"], draft.theirs("AGEU")))
    if "sex" in draft.cells:
        other = ("UNDIFFERENTIATED", "INTERSEX")
        draft.derive("sex", grids.each(draft.cells["sex"], lambda sex: "U" if sex.upper() in other else sex))


def _years(age: str, unit: str) -> str:
    with suppress(ValueError, KeyError):
        return f"{cells.number(age) / _PER_YEAR[unit.lower()]:.4f}"
    return age


def _scales(draft: Draft, titles: list[str]) -> Wide:
    stored = set(map(grids.plain, draft.stored.query("outcomes").values_list("measure", flat=True).distinct()))
    names = {title: title if grids.plain(title) in stored else _TOTAL.sub("", title) for title in titles}
    return {
        title: {"measure": name}
        for title, name in names.items()
        if _SCALE.fullmatch(grids.plain(name)) or grids.plain(name) in stored
    }


def _months(draft: Draft) -> None:
    if "month" in draft.cells:
        draft.cells["month"] = grids.each(draft.cells["month"], _month)


def _month(cell: str) -> str:
    """As visits are coded: bl, m06, Month 12."""
    found = re.fullmatch(r"bl|baseline|m(?:onth)? ?(\d+)", cell.strip().lower())
    return (found[1] or "0") if found else cell


_DM = {"subject": ("USUBJID",), "site": ("SITEID",), "age": ("AGE",), "sex": ("SEX",)}
_SIGNATURES = ("STUDYID", "USUBJID", "SUBJID", "SITEID", "DOMAIN", "SEX"), ("USUBJID", "RFSTDTC")
register(
    *(
        Layout("SDTM DM (demographics)", "subjects", signature, _DM, _demographics, is_open=True, study="STUDYID")
        for signature in _SIGNATURES
    ),
    Shape("outcomes", "value", ("measure", "month"), _scales, finish=_months),
)
