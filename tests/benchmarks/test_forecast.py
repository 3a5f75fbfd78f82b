from datetime import date, timedelta

from django.utils import timezone


def test_a_new_charter_gets_the_quartiles_as_dates(world):
    for weeks in (4, 8, 12, 16):
        world.study("Acme", "CRO-a", weeks)
    page = world.page("Acme", "forecast/", start="01JAN24")
    [(_, dates)] = page.context["new"]
    assert [day for day, _ in dates] == [date(2024, 1, 29), date(2024, 2, 26), date(2024, 3, 25)]
    assert "even chance of being signed by 26 Feb 2024" in page.text
    refused = world.page("Acme", "forecast/", start="01/02/2024")
    assert refused.context["problem"]
    assert "even chance" not in refused.text


def test_an_open_charter_is_forecast_from_those_that_took_longer(world):
    for weeks in (2, 3, 4, 11, 12, 13, 20):
        world.study("Acme", "CRO-a", weeks)
    world.study("Acme", "CRO-b", 10, unsigned=True)
    cancelled = world.study("Acme", "CRO-b", 5, unsigned=True)
    cancelled.write("milestones", [{"event": "cancelled", "date": timezone.localdate()}])
    [(_, forecast, dates)] = world.page("Acme", "forecast/").context["waiting"]
    assert (forecast.basis, forecast.n, forecast.weeks) == ("All your studies", "4", (11, 12, 13))
    assert dates[1][0] == timezone.localdate() + timedelta(weeks=2)


def test_a_forecast_from_peers_uses_nothing_but_their_published_quartiles(world):
    world.peers(1, 8.3, 11.7, 16.2, 45)
    world.study("Acme", "CRO-a", 8, unsigned=True)
    world.study("Acme", "CRO-a", 30, unsigned=True)
    context = world.page("Acme", "forecast/").context
    assert [forecast.weeks for forecast, _ in context["new"]] == [(8, 12, 16)]
    stuck, recent = (forecast for _, forecast, _ in context["waiting"])
    assert stuck is None
    # A quarter are signed by week 8, so half of the rest are by 62.5%: midway between weeks 12 and 16.
    assert recent.weeks == (11, 14, None)
