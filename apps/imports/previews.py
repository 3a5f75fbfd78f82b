"""What a person needs to see of a plan before they confirm it."""

from typing import Any

import pandas as pd
from natsort import natsorted

from apps.records.datasets import DATASETS, Dataset
from apps.records.models import Term
from apps.records.planning import Plan
from apps.records.sheet import distinct

ROWS_SHOWN = {"added": 5, "changed": 50, "withdrawn": 200}
LABELS_SHOWN = 20


def of(planned: Plan) -> dict[str, Any]:
    change, dataset = planned.change, planned.write.dataset
    added, corrected = change.written[~planned.corrects], change.written[planned.corrects]
    tables = {
        "added": _table(dataset, added.head(ROWS_SHOWN["added"])),
        "changed": _table(dataset, corrected.head(ROWS_SHOWN["changed"]), change.replaced),
        "withdrawn": _table(dataset, change.removed.head(ROWS_SHOWN["withdrawn"])),
    }
    return {"new": _new_labels(planned), "tables": {name: table for name, table in tables.items() if table["rows"]}}


def _table(dataset: Dataset, rows: pd.DataFrame, before: pd.DataFrame | None = None) -> dict[str, Any]:
    """Each cell is its words and, if it changes, the stored words."""
    before = rows if before is None else before.head(len(rows))
    labels, columns = [], []
    for name, column in dataset.columns.items():
        pairs = zip(map(column.to_words, rows[name]), map(column.to_words, before[name]), strict=True)
        cells = [[new, None if old == new else old] for new, old in pairs]
        if any(new or old for new, old in cells):
            labels.append(column.label)
            columns.append(cells)
    return {"columns": labels, "rows": list(zip(*columns, strict=True))}


def _new_labels(planned: Plan) -> list[dict[str, Any]]:
    """The subjects, visits and readers that the study doesn't have yet."""
    dataset, study = planned.write.dataset, planned.write.access.study
    stored: dict[str, set[str]] = {}
    if "subject" in dataset.columns:
        others = [name for name in study.dataset_versions if name in DATASETS and "subject" in DATASETS[name].columns]
        queries = (planned.change.stored.query(name).values_list("subject", flat=True).distinct() for name in others)
        stored["subject"] = set().union(*queries)
    for name, kind in dataset.terms.items():
        stored[name] = set(Term.objects.filter(study=study, kind=kind).values_list("text", flat=True))
    found = []
    for name, known in stored.items():
        sent = set(distinct(planned.sheet[name][planned.sheet.valid])[1]) - {""}
        if new := natsorted(sent - known):
            found.append(
                {
                    "column": name,
                    "label": dataset.columns[name].label,
                    "count": len(new),
                    "first": new[:LABELS_SHOWN],
                    "matched": len(sent) - len(new),
                    # When nothing matches, the stored spelling is the likely cause.
                    "stored": natsorted(known)[:5] if not sent & known else [],
                }
            )
    return found
