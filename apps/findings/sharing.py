"""A guard on free text that an unblinded person is about to show to the blinded."""

import re

from django.core.exceptions import ValidationError

from apps.records import store
from apps.records.datasets import DATASETS
from apps.records.terms import reader_names
from apps.studies.access import Access

#: Shorter subject ids can't be told from the counts in a sentence.
SHORTEST_SUBJECT = 3


def require_shareable(access: Access, text: str, field: str) -> None:
    """Refuse a reader's name or a subject's id. A blinded author is not checked: the refusal would confirm a guess."""
    if access.unblinded and (named := _reader_in(access, text) or _subject_in(access, text)):
        raise ValidationError({field: f"Blinded people would read this, and it names {named}. Reword it."})


def _reader_in(access: Access, text: str) -> str | None:
    for name in reader_names([access.study.pk])[access.study.pk].values():
        spelling = r"\s*".join(map(re.escape, name.split()))
        if len(name) > 1 and re.search(rf"(?<!\w){spelling}(?!\w)", text, re.IGNORECASE):
            return f"the reader “{name}”"
    return None


def _subject_in(access: Access, text: str) -> str | None:
    words = {*re.findall(r"\w(?:[\w./-]*\w)?", text), *re.findall(r"\w(?:[\w-]*\w)?", text)}
    spellings = {spelling for word in words if len(word) >= SHORTEST_SUBJECT for spelling in (word, word.upper())}
    for name in access.study.dataset_versions:
        if "subject" in DATASETS[name].columns:
            rows = store.all_rows(DATASETS[name], access.study.pk).filter(subject__in=spellings)
            for subject in rows.values_list("subject", flat=True)[:1]:
                return f"the subject “{subject}”"
    return None
