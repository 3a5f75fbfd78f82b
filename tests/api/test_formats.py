import csv
import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pytest
from django.utils.translation import gettext_lazy
from rest_framework.renderers import JSONRenderer

from apps.api.formats import JSON
from apps.records.downloads import csv_bytes

VALUES = [
    *(0.1 + 0.2, 1e22, 5e-324, 2**63, 2**64, Decimal("0.1"), np.float64(0.1), np.int64(3), np.bool_(True)),
    *(date(2008, 6, 30), datetime(2008, 6, 30, 1, 2, 3, 4, UTC), gettext_lazy("Yes"), "é\u2028😀", {1: (2, None)}),
]


@pytest.mark.parametrize("value", VALUES, ids=ascii)
def test_a_value_is_sent_as_rest_framework_would_send_it(value: Any) -> None:
    ours, theirs = (json.loads(renderer.render({"value": value})) for renderer in (JSON(), JSONRenderer()))
    assert repr(ours) == repr(theirs)


@pytest.mark.parametrize("at", [0, 1998, 1999, 2000, 4499])
def test_a_formula_is_guarded_wherever_it_stands_in_a_long_csv(at: int) -> None:
    rows = [['a "b",\r\nc', "=1+1" if number == at else "-1.5"] for number in range(4500)]
    _, *read = csv.reader(io.StringIO(csv_bytes(("note", "value"), rows).decode("utf-8-sig"), newline=""))
    rows[at][1] = "'=1+1"
    assert read == rows
