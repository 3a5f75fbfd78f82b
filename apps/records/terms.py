"""One spelling for each label of a study, and the codes that stand for readers."""

import secrets
from collections.abc import Iterable
from itertools import count, product

from apps.records.cells import fold
from apps.records.models import Term

READER = "reader"
_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"


class Spellings:
    """Maps any spelling of a label to the first one that the study stored, or else that this write used."""

    def __init__(self, study_id: int, kinds: Iterable[str]) -> None:
        self._study_id = study_id
        self._stored = list(Term.objects.filter(study_id=study_id, kind__in=list(kinds)))
        self._first = {(term.kind, fold(term.text)): term.text for term in self._stored}

    def of(self, kind: str, label: str) -> str:
        return self._first.setdefault((kind, fold(label)), label)

    def new(self, kind: str, labels: Iterable[str]) -> list[str]:
        return sorted(set(labels) - {term.text for term in self._stored if term.kind == kind} - {""})

    def store(self, kind: str, labels: Iterable[str]) -> None:
        """Keep the new labels. Call it under the study's lock."""
        new = self.new(kind, labels)
        codes = _free_codes({term.code for term in self._stored}, len(new)) if kind == READER else [""] * len(new)
        terms = [Term(study_id=self._study_id, kind=kind, text=t, code=c) for t, c in zip(new, codes, strict=True)]
        self._stored += Term.objects.bulk_create(terms)


def _free_codes(taken: set[str], wanted: int) -> list[str]:
    """Random codes, so that their order says nothing about names or about who joined when."""
    free: list[str] = []
    lengths = count(1)
    while len(free) < wanted:
        codes = ("Reader " + "".join(letters) for letters in product(_LETTERS, repeat=next(lengths)))
        free += [code for code in codes if code not in taken]
    return secrets.SystemRandom().sample(free, wanted)


def reader_names(study_ids: Iterable[int]) -> dict[int, dict[str, str]]:
    """Each study's readers' names, by code."""
    names: dict[int, dict[str, str]] = {study_id: {} for study_id in study_ids}
    readers = Term.objects.filter(study_id__in=list(names), kind=READER)
    for study_id, code, name in readers.values_list("study_id", "code", "text"):
        names[study_id][code] = name
    return names
