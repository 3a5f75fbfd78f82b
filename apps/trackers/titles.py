"""What the titles of a tracker's columns mean."""

import re

from apps.acquisition.datasets import AMENDMENTS
from apps.charters.models import Event
from apps.imports import headers
from apps.imports.grids import plain

CODE, PARTNER, MODALITIES, COPY = "code", "partner", "modalities", "copy_settings_from"
#: What a column can be, as a label. A milestone's meaning may have a version after a colon.
MEANINGS = {
    CODE: "Study code",
    "title": "Title",
    PARTNER: "Partner",
    "phase": "Phase",
    "therapeutic_area": "Therapeutic area",
    "indication": "Indication",
    MODALITIES: "Modalities",
    COPY: "Copy settings from",
    **dict(Event.choices),
}
_SYNONYMS = {
    CODE: "study, study id, study number, study no, protocol, protocol number, protocol no, protocol id, trial, "
    "trial id, trial code, project, project code, project number",
    "title": "study title, study name, protocol title, name",
    "phase": "study phase, trial phase",
    "therapeutic_area": "ta, therapy area",
    "indication": "disease, condition",
    MODALITIES: "modality, imaging modalities, imaging",
    Event.PROTOCOL: "protocol receipt, final protocol received, protocol rec'd, protocol rcvd",
    Event.START: "charter start, agreed start, charter kick-off",
    Event.SENT: "draft sent, charter draft sent, sent to sponsor, charter sent to sponsor",
    Event.RETURNED: "draft returned, charter draft returned, comments received, returned by sponsor, "
    "draft comments received, sponsor comments received, draft back",
    Event.SIGNED: "charter signature, charter sign-off, charter signed off, charter approved, final charter signed",
    Event.FIRST_PATIENT: "fpi, fsi, first subject in, first patient enrolled, 1st patient in, fpfv",
    Event.FIRST_READ: "first central read, reads started, 1st read",
    Event.LOCK: "dbl, db lock, database locked",
    Event.CANCELLED: "canceled, study cancelled, study canceled",
}
_PARTNERS = {"sponsor": ("sponsor", "sponsor name", "client"), "cro": ("cro", "imaging cro", "vendor", "core lab")}
_KNOWN = {
    plain(title): str(meaning)
    for meaning, label in MEANINGS.items()
    for title in (meaning, label, *filter(None, _SYNONYMS.get(meaning, "").split(", ")))
}
#: "Planned" and "target" are not among these, since a milestone is what happened.
_FILLER = re.compile(r"\b(date|of|on|actual)\b|\b[dmy]+[-/. ]?[dmy]+[-/. ]?[dmy]{2,}\b", re.IGNORECASE)
_VERSION = re.compile(r"(?:\bv|\bversion)?\s*(\d{1,4}(?:\.\d{1,4})?)", re.IGNORECASE)
_VERSIONED = (Event.SENT, Event.RETURNED, Event.SIGNED)


def of_study(title: str, partner_kind: str) -> str:
    """The meaning of a title on a sheet of studies, or ""."""
    words = _FILLER.sub(" ", title[:200].replace("_", " "))
    if plain(words) in map(plain, _PARTNERS[partner_kind]):
        return PARTNER
    if known := _KNOWN.get(plain(title)) or _KNOWN.get(plain(words)):
        return known
    event = _KNOWN.get(plain(_VERSION.sub(" ", words, 1)), "")
    return versioned(event, words) if event in _VERSIONED else ""


def versioned(meaning: str, title: str) -> str:
    """The meaning, with the version that the title names if it is a milestone that has versions."""
    version = _VERSION.search(title[:200])
    if not version or meaning not in _VERSIONED:
        return meaning
    number = version[1]
    if "." not in number and meaning != Event.SIGNED and "draft" in title.lower():
        number = f"0.{number}"  # the second draft is 0.2, not a second charter
    return f"{meaning}:{number}"


def of_amendment(title: str) -> str:
    """The meaning of a title on a sheet of amendments, or ""."""
    if _KNOWN.get(plain(title)) == CODE:
        return CODE
    found = headers.meaning(title, AMENDMENTS)
    return found[1] if found else ""


def label(meaning: str) -> str:
    name, _, version = meaning.partition(":")
    return f"{MEANINGS[name]} ({version})" if version else MEANINGS[name]


def labels(partner: str) -> dict[str, str]:
    """`MEANINGS`, with the partner called what it is to this user: "Sponsor" or "CRO"."""
    return {**MEANINGS, PARTNER: partner}
