import pytest
from django.db import models

from apps.records.columns import Column


@pytest.mark.parametrize(
    "field",
    [models.CharField(null=True), models.IntegerField(choices={1: "Low"}), models.DecimalField()],
    ids=["null text", "integer choices", "decimal"],
)
def test_a_field_that_would_not_survive_a_round_trip_through_text_is_no_column(field: models.Field) -> None:
    with pytest.raises(TypeError, match="text"):
        Column.of(field)
