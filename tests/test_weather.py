"""Open-Meteo's range, gaps and errors."""

import pytest
from conftest import NOW, results
from web_api import Answer

import kgflow

HERE = {"latitude": 1, "longitude": 2}


@pytest.fixture
def run(bundled, api):
    on_loopback = kgflow.Accounts(kgflow.Account(n, api.url) for n in ("forecast", "geocoding"))

    def run(goal, accounts=on_loopback, **values):
        flow = kgflow.flows(bundled, goal=goal, given=values).flows[0]
        return kgflow.Runner(bundled, accounts=accounts).run(flow, values=values, now=NOW)

    return run


def test_only_the_days_in_reach_are_asked_for(run, api):
    days = {"time": ["2027-03-15", "2027-03-16"], "weather_code": [3, None]}
    api.on("GET /v1/forecast", {"daily": days})
    week = run("get_weather", coordinates=HERE, date="the week after next")
    assert [day["label"][7:] for day in results(week)] == [
        "2027-03-15 · overcast",
        "2027-03-16 · no data",
    ]
    assert not week.calls[-1].complete
    assert "only to 2027-03-16" in run("get_weather", coordinates=HERE, date="2027-03-17").reason
    (asked,) = api.calls
    assert asked.endswith("start_date=2027-03-15&end_date=2027-03-16")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Answer({"error": True, "reason": "Latitude is out of range"}, 400), "Latitude is out"),
        ({}, "does not answer as Open-Meteo"),
        ([1], "does not answer as Open-Meteo"),
        ({"daily": {"time": ["2027-03-01"], "weather_code": []}}, "does not answer as Open-Meteo"),
    ],
)
def test_what_is_no_forecast_is_an_error(run, api, reply, message):
    api.on("GET /v1/forecast", reply)
    assert message in run("get_weather", coordinates=HERE).reason


def test_the_code_of_a_region_is_not_taken_for_a_town(run, api):
    def search(request):
        name = request.path.partition("name=")[2].partition("&")[0]
        country = "GB" if name == "London" else "RU"
        town = {"name": name, "country_code": country, **HERE}
        return {} if name == "Nowhere" else {"results": [town]}

    api.on("GET /v1/search", search)
    assert [each["label"] for each in results(run("geocode", location="London, UK"))] == ["London"]
    assert results(run("geocode", location="London, ON")) == []
    assert results(run("geocode", location="Nowhere")) == []


@pytest.mark.parametrize(
    ("when", "hour"), [("in 2 hours", "20:00"), ("at 3pm", "15:00"), ("at 1pm UTC", "22:00")]
)
def test_an_instant_is_shown_on_the_places_clock(say, when, hour):
    (forecast,) = results(say(f"what's the weather in Tokyo {when}"))
    assert forecast["time"] == f"2027-03-01T{hour}"


def test_the_zone_of_a_point_is_the_forecasts(run, api):
    api.on("GET /v1/forecast", {"utc_offset_seconds": -18000}, {"hourly": {"time": []}})
    run("get_weather", coordinates=HERE, time="in 2 hours")
    assert "start_hour=2027-03-01T06:00" in api.calls[-1]


def test_a_key_alone_chooses_the_customers_server(run):
    accounts = kgflow.Accounts([kgflow.Account("forecast", api_key="secret")], closed=True)
    reason = run("get_weather", accounts, coordinates=HERE).reason  # closed, so nothing is sent
    assert "customer-api.open-meteo.com is outside" in reason
