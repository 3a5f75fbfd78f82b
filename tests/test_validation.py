from apps.metrics.declarations import METRICS
from tests import validation


def test_every_metric_is_checked_against_an_oracle():
    assert set(validation.checks()) == set(METRICS)


def test_the_validation_page_is_current():
    assert validation.PAGE.read_text() == validation.render(), "Run `make validation`"
