"""Creating or updating one study from its entry in a tracker."""

import re
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from apps.accounts.models import User
from apps.acquisition.datasets import AMENDMENTS, MODALITIES
from apps.charters.milestones import MILESTONES
from apps.records import cells
from apps.records.datasets import Dataset
from apps.records.ingest import ingest, locked
from apps.records.keys import key_words
from apps.records.planning import Plan, Write
from apps.records.problems import Problem, Rejected
from apps.records.table import Table
from apps.studies import details
from apps.studies.access import Access, open_studies, open_study, visible_studies
from apps.trackers.copying import copy_settings
from apps.trackers.sheets import Entry, Line
from apps.trackers.titles import CODE, COPY, MEANINGS, PARTNER

#: The file is not attached to the batches, nor named in them: it describes other sponsors' studies too.
SOURCE = "Portfolio tracker"
ADDITIONS_SHOWN = 30
#: "CT/MRI" is two modalities, but "PET/CT" is one.
_BETWEEN_MODALITIES = re.compile(r"[,;\n]|(?<=CT)/(?=MR)|(?<=MRI)/(?=CT)", re.IGNORECASE)


@dataclass
class Outcome:
    code: str
    title: str = ""
    partner: str = ""
    is_new: bool = False
    study_id: int | None = None
    #: Rows by dataset title.
    added: dict[str, int] = field(default_factory=dict)
    #: The first of the tracker's own additions, in words.
    additions: list[str] = field(default_factory=list)
    #: What would be overwritten: its name, the stored words and the new.
    corrections: list[tuple[str, str, str]] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def action(self) -> str:
        changes = self.added or self.corrections
        return "errors" if self.problems else "new" if self.is_new else "updated" if changes else "unchanged"

    def shown(self) -> dict[str, Any]:
        names = ("code", "title", "partner", "action", "added", "additions", "corrections")
        return {name: getattr(self, name) for name in names}


def update(user: User, entry: Entry, partner: str, reason: str, *, keep: bool) -> Outcome:
    """Write all of the entry or, if it has a problem or `keep` is false, none of it."""
    outcome = Outcome(entry.code, entry.line.cells.get("title", ""), problems=list(entry.problems))
    with transaction.atomic():
        try:
            _Update(user, entry, reason, outcome).run(partner)
        except Rejected as rejected:
            outcome.problems += rejected.problems
        except PermissionDenied as denied:
            outcome.problems.append(entry.line.problem(str(denied), CODE))
        except ValidationError as error:
            for name, messages in error.message_dict.items():
                own = name if name in MEANINGS else PARTNER if name in ("sponsor", "cro") else CODE
                outcome.problems.append(entry.line.problem(" ".join(messages), own))
        if outcome.problems or not keep:
            transaction.set_rollback(True)
    return outcome


@dataclass
class _Update:
    user: User
    entry: Entry
    reason: str
    outcome: Outcome

    def run(self, default_partner: str) -> None:
        line, outcome = self.entry.line, self.outcome
        for name, cell in line.cells.items():
            try:
                cells.text(cell, 2000)
            except ValueError as error:
                raise Rejected(line.problem(str(error), name)) from None
        given = {name: line.cells[name] for name in details.DETAILS[1:] if name in line.cells}
        if "phase" in given:  # pages put the word before it
            given["phase"] = re.sub(r"(?i)^phase\s*(?=\S)", "", given["phase"])
        access = self._find(CODE, line.cells.get(PARTNER))
        outcome.is_new = access is None
        access = self._change(access, given) if access else self._create(given, default_partner)
        outcome.title, outcome.partner, outcome.study_id = access.study.title, _partner(access), access.study.pk
        names = filter(None, map(str.strip, _BETWEEN_MODALITIES.split(line.cells.get("modalities", ""))))
        place = {"modality": line.titles.get("modalities", "")}
        self._write(access, MODALITIES, [line._replace(cells={"modality": name}, titles=place) for name in names])
        if outcome.is_new and COPY in line.cells:
            if (model := self._find(COPY)) is None:
                raise Rejected(line.problem("You have no study with this code. It must be in the portal first.", COPY))
            for planned in copy_settings(model, access):
                self._count(planned)
        self._write(access, MILESTONES, self.entry.milestones)
        self._write(access, AMENDMENTS, self.entry.amendments)

    def _find(self, name: str, partner: str | None = None) -> Access | None:
        line = self.entry.line
        found = open_studies(self.user, visible_studies(self.user).filter(code__iexact=line.cells[name]))
        fitting = [access for access in found if not partner or cells.fold(_partner(access)) == cells.fold(partner)]
        if found and not fitting:
            raise Rejected(line.problem(f"The portal has this study with {_partner(found[0])}.", PARTNER))
        if len(fitting) > 1:
            raise Rejected(line.problem("You have several studies with this code. Name the partner too.", name))
        return fitting[0] if fitting else None

    def _create(self, given: dict[str, str], default_partner: str) -> Access:
        line = self.entry.line
        if "title" not in given:
            remedy = "give it a title" if "title" in line.titles else "give it a row with a title among the studies"
            message = f"You have no study with this code. Check its spelling or, to create it, {remedy}."
            raise Rejected(line.problem(message, CODE))
        if not (partner := line.cells.get(PARTNER, default_partner)):
            kind = details.creator_organization(self.user).other_kind.label
            raise Rejected(line.problem(f"Name this new study's {kind}, in the file or on the preview.", PARTNER))
        return details.create_study(actor=self.user, partner=partner, code=self.entry.code, **given)

    def _change(self, access: Access, given: dict[str, str]) -> Access:
        access.require_editor()
        locked(access.study.pk)
        access = open_study(self.user, access.study.pk)
        before = {name: getattr(access.study, name) for name in given}
        self.outcome.corrections += [
            (MEANINGS[n], old, given[n]) for n, old in before.items() if old and old != given[n]
        ]
        if filled := [f"{MEANINGS[name]}: {given[name]}" for name, old in before.items() if not old]:
            self.outcome.added["Details"] = len(filled)
            self.outcome.additions += filled
        details.change_study(access=access, **given)
        return access

    def _write(self, access: Access, dataset: Dataset, lines: list[Line]) -> None:
        if not lines:
            return
        try:
            table = Table.of(line.cells for line in lines)
            planned = ingest(Write(access, dataset, table, reason=self.reason, source=SOURCE))
        except Rejected as rejected:
            for found in rejected.problems:
                line = lines[(found.row or 1) - 1]
                # A message about a repeat names the other row by its place among these lines.
                message = re.sub(r"^Row (\d+)", lambda n: f"Row {lines[int(n[1]) - 1].row}", found.message)
                self.outcome.problems.append(line.problem(message, found.column))
        else:
            self._count(planned)
            self._list_additions(planned)

    def _list_additions(self, planned: Plan) -> None:
        dataset, additions = planned.write.dataset, self.outcome.additions
        for row in planned.change.written[~planned.corrects].head(ADDITIONS_SHOWN).to_dict("records"):
            what = key_words(dataset, (row[name] for name in dataset.key))
            if dataset is not MILESTONES:
                what = f"{dataset.noun.capitalize()} {what}"
            additions.append(f"{what}: {dataset.columns['date'].to_words(row['date'])}" if "date" in row else what)

    def _count(self, planned: Plan) -> None:
        dataset, change = planned.write.dataset, planned.change
        if planned.writes:
            self.outcome.digests.append(planned.digest)
        if planned.counts["added"]:
            self.outcome.added[dataset.title] = planned.counts["added"]
        pairs = zip(
            change.replaced.to_dict("records"), change.written[planned.corrects].to_dict("records"), strict=True
        )
        for old, new in pairs:
            what = key_words(dataset, (old[name] for name in dataset.key))
            for column in (dataset.columns[name] for name in dataset.values if old[name] != new[name]):
                words = column.to_words(old[column.name]), column.to_words(new[column.name])
                self.outcome.corrections.append((f"{what}, {column.label.lower()}", *words))


def _partner(access: Access) -> str:
    study = access.study
    return (study.cro if access.user.organization_id == study.sponsor_id else study.sponsor).name
