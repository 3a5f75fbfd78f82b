"""Exports of EDC systems, which can feed any dataset."""

import numpy as np
import pandas as pd

from apps.imports import grids, odm
from apps.imports.drafts import Draft
from apps.imports.registry import ANY, Layout, register
from apps.records.sheet import Mask, Values

_EVENT = ("redcap_event_name", "Event Name")
_INSTRUMENT = ("redcap_repeat_instrument", "Repeat Instrument")
_INSTANCE = ("redcap_repeat_instance", "Repeat Instance")
_SITE = ("redcap_data_access_group", "Data Access Group")
#: Rave files a subject's own forms under SUBJECT.
_NO_VISIT = ["", "SUBJECT"]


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
    for title in [*draft.columns.values(), *draft.wide]:
        if title + odm.UNIT in set(draft.grid.header) - draft.used:
            units = sorted(set(draft.theirs(title + odm.UNIT)) - {""})
            if len(units) > 1:
                advice = f"Map “{title}{odm.UNIT}” to the unit" if "unit" in draft.dataset.columns else "Send it in one"
                draft.block(f"“{title}” comes in several units: {', '.join(units[:10])}. {advice}.", title)


def _join_forms(draft: Draft, form: Values, event: Values, place: set[str]) -> None:
    """Give each row the items that sit on other forms of its visit, and skip the rows of those other forms."""
    items = [name for name, title in draft.columns.items() if title not in place]
    measure = draft.shape.into if draft.shape else ""
    subject = draft.ours("subject")
    at_visit = "visit" in draft.dataset.columns or "month" in draft.dataset.columns
    is_per_subject = draft.dataset.key == ["subject"]
    own = dict(draft.cells)
    for name in set(items) - {measure}:
        values = own[name]
        given = values != ""
        # An empty item on its own form is empty. Only a form that lacks the item borrows it.
        lacking = ~given if is_per_subject else ~pd.Series(form).isin(form[given]).to_numpy()
        if given.any() and lacking.any():
            # A form that names its modality or reader speaks for that one alone.
            named = [own[key] for key in draft.dataset.key if key in items and key != name and own[key][given].any()]
            borrowed = _only(grids.groups(subject, *named, *[event] * at_visit), values, given)
            of_subject = given if name == "site" else given & np.isin(event, _NO_VISIT)
            borrowed = np.where(borrowed == "", _only(grids.groups(subject, *named), values, of_subject), borrowed)
            draft.cells[name] = np.where(lacking, borrowed, values)
    telling = [*draft.spread.values(), *(draft.cells[n] for n in items if n == measure or not draft.shape)]
    if telling:
        holds = np.any([values != "" for values in telling], axis=0)
        others = ~pd.Series(form).isin(form[holds]).to_numpy()
        # A visit at which the form was never filled in has no row to report an error on.
        blank = ~np.any([holds, *(draft.cells[name] != "" for name in items)], axis=0)
        draft.skip(others | blank, "nothing in the mapped columns")


def _only(groups: np.ndarray, values: Values, given: Mask) -> Values:
    """For each row, the one value that its group was given, or "" if it has none or several."""
    pairs = pd.DataFrame({"group": groups[given], "value": values[given]}).drop_duplicates()
    single = pairs.drop_duplicates("group", keep=False)
    found = grids.same("", len(groups))
    found[single["group"]] = single["value"]
    return found[groups]


_REDCAP_COLUMNS = {"visit": _EVENT, "site": _SITE}
register(
    Layout("", ANY, tuple(odm.PLACE), {}, _odm, is_open=True, study="StudyOID"),
    *(
        Layout("REDCap export", ANY, signature, _REDCAP_COLUMNS, _redcap, is_open=True)
        for signature in [(_EVENT[0],), (_INSTRUMENT[0],), (_INSTRUMENT[1], _INSTANCE[1])]
    ),
)
