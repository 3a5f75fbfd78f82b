"""A few subjects' reads, laid out visit by visit. Only the unblinded get them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from apps.metrics import snapshot
from apps.reads import slots
from apps.reads.datasets import ADJUDICATIONS, READER_SLOTS, READS
from apps.reads.models import Role
from apps.reads.review import Review
from apps.reads.scales import Spec
from apps.records import sql, store
from apps.records.terms import reader_names
from apps.studies.access import Access


@dataclass
class Timeline:
    subject: str
    visits: list[str] = field(default_factory=list)
    #: For each lesion and reader: its labels, and a cell or None for each visit.
    lines: list[dict[str, Any]] = field(default_factory=list)
    adjudications: list[dict[str, Any]] = field(default_factory=list)


def timelines(access: Access, spec: Spec, subjects: Sequence[str]) -> list[Timeline]:
    names = reader_names([access.study.pk])[access.study.pk]
    frames = []
    for dataset in (READS, ADJUDICATIONS, READER_SLOTS):
        rows = store.rows_for(access, dataset).filter(subject__in=subjects)
        rows = rows if dataset is READER_SLOTS else rows.filter(endpoint=spec.key)
        frames.append(snapshot.typed(dataset, sql.fetch(rows, list(dataset.columns)), names))
    review = Review(spec, *slots.with_people(*frames))
    reads, paired = review.everything, review.paired
    discordant = np.isin(reads.row, paired.row[review.differs[paired.case]]) & spec.has_discordance
    chosen = np.isin(reads.row, paired.row[review.verdicts.chosen[paired.case] == paired.reader])
    cells: dict[str, dict[tuple[Any, ...], dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    visits: dict[str, dict[str, None]] = defaultdict(dict)
    columns = ("subject", "visit", "image", "lesion", "role", "occasion", "value")
    for at, (subject, visit, image, lesion, role, occasion, value) in enumerate(
        zip(*map(reads.column, columns), strict=True)
    ):
        visits[subject][visit] = None
        line = (image, lesion, Role.values.index(role), names[reads.code(reads.reader[at])], int(occasion))
        kind = (
            "progression" if value in spec.progression_levels else "response" if value in spec.response_levels else ""
        )
        cells[subject][line][visit] = {"value": value, "kind": kind, "discordant": discordant[at], "chosen": chosen[at]}
    found = {subject: Timeline(subject, list(visits[subject])) for subject in subjects if subject in visits}
    for subject, timeline in found.items():
        for (image, lesion, role, reader, occasion), own in sorted(cells[subject].items()):
            notes = (image, lesion, Role.labels[role] if role else "", f"Read {occasion}" if occasion > 1 else "")
            row = [own.get(visit) for visit in timeline.visits]
            timeline.lines.append({"reader": reader, "note": " · ".join(filter(None, notes)), "cells": row})
    for row in review.adjudications.itertuples():
        if row.subject in found:
            found[row.subject].adjudications.append(
                {
                    "of": " · ".join(filter(None, (row.visit, row.image, row.lesion))),
                    "adjudicator": names[row.adjudicator],
                    "chosen": names.get(row.chosen),
                    "date": None if pd.isna(row.date) else row.date.date(),
                    "reason": row.reason,
                }
            )
    return list(found.values())
