"""Catches a file that belongs to another study."""

from apps.imports.drafts import Draft
from apps.imports.grids import plain
from apps.imports.notation import Ambiguous
from apps.records.sheet import distinct
from apps.studies.access import Access, visible_studies


def check_study(draft: Draft, access: Access, expected: str) -> str:
    """Return the id that the file gives its study. A sponsor's protocol number need not be the study's code here."""
    if not draft.layout or not draft.layout.study:
        return ""
    ids = draft.theirs(draft.layout.study)
    found = [name for name in distinct(ids)[1] if name]
    code, answer = access.study.code, draft.mapping.get("study", "")
    own = [name for name in found if plain(name) == plain(answer)] if answer else []
    own = own or [name for name in found if plain(name) in (plain(code), plain(expected or answer))]
    if own:
        draft.skip((ids != own[0]) & (ids != ""), "another study")
        return own[0]
    if not found:
        return ""
    doubt = _doubt(draft, access, found, expected or answer)
    if doubt:
        options = {name: f"The rows of {name} belong to {code}" for name in found[:20]}
        raise Ambiguous("study", f"{doubt} Is it the right file for {code}?", options, found[0])
    draft.notes.append(f"The file calls its study {found[0][:100]}. Later files must do so too.")
    return found[0]


def _doubt(draft: Draft, access: Access, found: list[str], expected: str) -> str:
    if len(found) > 1:
        return f"The file holds several studies: {', '.join(found[:20])}."
    if expected:
        return f"The file is for the study {found[0]}, and earlier ones were for {expected}."
    if plain(found[0]) in map(plain, visible_studies(access.user).values_list("code", flat=True)):
        return f"The file is for {found[0]}, which is another of your studies."
    if "subject" in draft.dataset.columns and "subject" in draft.cells:
        stored = set(draft.stored.query(draft.dataset.name).values_list("subject", flat=True).distinct())
        if stored and stored.isdisjoint(map(str.strip, distinct(draft.cells["subject"])[1])):
            return f"The file is for the study {found[0]}, and has none of the subjects stored here."
    return ""
