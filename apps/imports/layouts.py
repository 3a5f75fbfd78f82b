"""Exports of EDC systems, which can feed any dataset."""

import numpy as np
import pandas as pd

from apps.imports import grids, odm
from apps.imports.drafts import Draft
from apps.imports.registry import ANY, Layout, register
from apps.records.sheet import Values

_EVENT = ("redcap_event_name", "Event Name")
_INSTRUMENT = ("redcap_repeat_instrument", "Repeat Instrument")
_INSTANCE = ("redcap_repeat_instance", "Repeat Instance")
_SITE = ("redcap_data_access_group", "Data Access Group")


def _redcap(draft: Draft) -> None:
    if not draft.is_mapped("subject") and "subject" in draft.dataset.columns:
        # The first field is always the record's id, whatever it is called.
        draft.columns["subject"], draft.cells["subject"] = draft.grid.header[0], draft.at(0)
    form, instance, event = draft.theirs(*_INSTRUMENT), draft.theirs(*_INSTANCE), draft.theirs(*_EVENT)
    again = (form == "") & (instance != "") & (instance != "1")  # the whole event repeats
    if again.any():
        event = np.where(again, event + " #" + instance, event)
        draft.derive("visit", event)
    _join_forms(draft, form, event, {draft.grid.header[0], *_EVENT, *_INSTRUMENT, *_INSTANCE, *_SITE})


def _odm(draft: Draft) -> None:
    _join_forms(draft, draft.theirs("FormOID"), draft.theirs("visit"), set(odm.PLACE))


def _join_forms(draft: Draft, form: Values, event: Values, place: set[str]) -> None:
    """Give each row the items that sit on other forms of its visit, and skip the rows of those other forms."""
    items = [name for name, title in draft.columns.items() if title not in place]
    measure = draft.shape.into if draft.shape else ""
    subject = draft.ours("subject")
    at_visit = "visit" in draft.dataset.columns or "month" in draft.dataset.columns
    for name in set(items) - {measure}:
        values = draft.cells[name]
        given = values != ""
        # An empty item on its own form is empty. Only a form that lacks the item borrows it.
        lacking = ~given & ~pd.Series(form).isin(form[given]).to_numpy()
        if not draft.shape:
            lacking = ~given
        by_visit = subject + "\0" + event if at_visit else subject
        values = np.where(lacking, _only(by_visit, values, given), values)
        of_subject = given if name == "site" else given & np.isin(event, ["", "SUBJECT"])
        draft.cells[name] = np.where(lacking & (values == ""), _only(subject, values, of_subject), values)
    telling = [*draft.spread.values(), *(draft.cells[n] for n in items if n == measure or not draft.shape)]
    if telling:
        holds = np.any([values != "" for values in telling], axis=0)
        others = ~pd.Series(form).isin(form[holds]).to_numpy()
        # A visit at which the form was never filled in has no row to report an error on.
        blank = ~np.any([holds, *(draft.cells[name] != "" for name in items)], axis=0)
        draft.skip(others | blank, "nothing in the mapped columns")


def _only(groups: Values, values: Values, given: np.ndarray) -> Values:
    """For each row, the one value that its group was given, or "" if it has none or several."""
    pairs = pd.DataFrame({"group": groups[given], "value": values[given]}, dtype=object).drop_duplicates()
    single = pairs.drop_duplicates("group", keep=False)
    found = dict(zip(single["group"], single["value"], strict=True))
    return grids.each(groups, lambda group: found.get(group, ""))


_REDCAP_COLUMNS = {"visit": _EVENT, "site": _SITE}
register(
    Layout("", ANY, tuple(odm.PLACE), {}, _odm, is_open=True, study="StudyOID"),
    *(
        Layout("REDCap export", ANY, signature, _REDCAP_COLUMNS, _redcap, is_open=True)
        for signature in [(_EVENT[0],), (_INSTRUMENT[0],), (_INSTRUMENT[1], _INSTANCE[1])]
    ),
)
