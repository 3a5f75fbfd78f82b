"""What a dataset's `check` sees."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from apps.records.datasets import Dataset
from apps.records.problems import Problem, problem
from apps.records.store import Stored
from apps.studies.access import Access


@dataclass
class Change:
    """Frames hold the dataset's columns as plain values, and `row`: the source row, or 0 for a stored one.

    In a dataset with subjects, the stored rows may be only those of the subjects that the write touches.
    """

    access: Access
    dataset: Dataset
    #: Every dataset as it stands before the write.
    stored: Stored
    #: New rows and corrections.
    written: pd.DataFrame
    #: The stored rows that the corrections replace.
    replaced: pd.DataFrame
    #: The stored rows being withdrawn.
    removed: pd.DataFrame
    #: The stored rows that stay as they are.
    kept: pd.DataFrame
    problems: list[Problem] = field(default_factory=list)

    @cached_property
    def after(self) -> pd.DataFrame:
        return pd.concat([self.kept, self.written], ignore_index=True) if len(self.kept) else self.written

    def reject(self, row: Any, column: str, message: str) -> None:
        """Object to one row of `itertuples()`. An objection to a stored row refuses the whole write."""
        value = self.dataset.columns[column].to_cell(getattr(row, column))
        self.problems.append(problem(message, row.row, column, value))

    def reject_all(self, rows: pd.DataFrame, column: str, message: str) -> None:
        for row in rows.itertuples():
            self.reject(row, column, message)
