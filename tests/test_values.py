from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgflow import KGF
from kgflow.core.action import Type
from kgflow.text import parsers
from kgflow.text.moments import Clock

ZONE = ZoneInfo("America/Los_Angeles")
MONDAY = Clock(datetime(2023, 11, 27, 18, tzinfo=ZONE))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("today", "2023-11-27"),
        ("tomorrow's", "2023-11-28"),
        ("the day after tomorrow", "2023-11-29"),
        ("Friday", "2023-12-01"),
        ("Friday 15:53", "2023-12-01"),
        ("next Monday", "2023-12-04"),
        ("last Friday", "2023-11-24"),
        ("Tuesday next week", "2023-12-05"),
        ("the twentieth", "2023-12-20"),
        ("the 8th of next month", "2023-12-08"),
        ("march twenty first", "2024-03-21"),
        ("March 3rd, 2021", "2021-03-03"),
        ("march fifth twenty seventeen", "2017-03-05"),
        ("2024-03-05", "2024-03-05"),
        ("25/12", "2023-12-25"),
        ("12/25/2024", "2024-12-25"),
        ("in three days", "2023-11-30"),
        ("a week from Friday", "2023-12-08"),
        ("this weekend", "2023-12-02/2023-12-03"),
        ("next month", "2023-12-01/2023-12-31"),
        ("the next 5 days", "2023-11-27/2023-12-02"),
        ("01/02/2024", None),
        ("February 30", None),
        ("Julian", None),
        ("the second Tuesday of March", "2024-03-12"),
        ("the last Friday of March", "2024-03-29"),
        ("first Monday of next month", "2023-12-04"),
        ("the last day of February", "2024-02-29"),
        ("the fifth Monday of February", None),
        ("the second Tuesday", None),
        ("two days before Friday", "2023-11-29"),
        ("the day after Christmas", None),
        ("Tuesday the 5th", "2023-12-05"),
        ("Monday the 5th", None),
        ("tomorrow, Friday", None),
        ("05.03.2027", None),
        ("25.03.2027", "2027-03-25"),
        ("March 3 to 5", "2024-03-03/2024-03-05"),
        ("the week of March 6", "2024-03-04/2024-03-10"),
        ("Monday and Friday", None),
        ("in 3 business days", None),
        ("one month and two days", None),
        ("not Friday", None),
    ],
)
def test_dates(words, expected):
    assert MONDAY.read_date(words) == expected


@pytest.mark.parametrize(
    ("words", "context", "expected"),
    [
        ("7:30 pm", "", "2023-11-27T19:30"),
        ("five thirty p. m.", "", "2023-11-28T17:30"),
        ("Friday 15:53", "", "2023-12-01T15:53"),
        ("5", "tomorrow", "2023-11-28T17:00"),
        ("9", "tomorrow", "2023-11-28T09:00"),
        ("9", "tomorrow night", "2023-11-28T21:00"),
        ("9", "", "2023-11-27T21:00"),
        ("9am", "Monday", "2023-12-04T09:00"),
        ("9am", "today", "2023-11-27T09:00"),
        ("12 am", "Friday", "2023-12-01T00:00"),
        ("noon", "Friday", "2023-12-01T12:00"),
        ("midnight", "", "2023-11-28T00:00"),
        ("quarter to five", "Friday", "2023-12-01T16:45"),
        ("in half an hour", "", "2023-11-27T18:30"),
        ("5 Jan at 9", "", "2024-01-05T09:00"),
        ("3pm EST", "tomorrow", "2023-11-28T12:00"),
        ("tomorrow at 3pm New York time", "", "2023-11-28T12:00"),
        ("3pm Europe/Berlin", "Friday", "2023-12-01T06:00"),
        ("9am Japan time", "Friday", "2023-11-30T16:00"),
        ("15:00 UTC+2", "Friday", "2023-12-01T05:00"),
        ("tonight at 1am", "", "2023-11-28T01:00"),
        ("1", "Friday night", "2023-12-02T01:00"),
        ("ten minutes to five", "Friday", "2023-12-01T16:50"),
        ("2 hours before noon", "Friday", "2023-12-01T10:00"),
    ],
)
def test_times(words, context, expected):
    assert MONDAY.read_time(words, context) == f"{expected}:00-08:00"


def test_a_range_and_a_vague_time():
    assert (
        MONDAY.read_time("11 to 1pm", "Friday")
        == "2023-12-01T11:00:00-08:00/2023-12-01T13:00:00-08:00"
    )
    assert MONDAY.read_time("after lunch") is None
    assert MONDAY.read_time("25:99") is None
    assert MONDAY.read_time("5pm", "01/02/2024") is None


@pytest.mark.parametrize(
    "words",
    [
        "tomorrow at ten to five",
        "05.03.2027 at 9am",
        "tomorrow at 3pm CST",
        "tomorrow at 3pm Australia time",
        "tomorrow at 3pm Atlantis time",
        "July 7 at 3pm EST",
        "March 10 at 2:30am",
        "November 3 at 1:30am",
        "Friday at midnight",
        "next week at 3pm",
        "2pm and 4pm",
    ],
)
def test_a_time_with_two_readings_or_none_has_no_value(words):
    assert MONDAY.read_time(words) is None


def test_a_length_gives_a_time_its_end():
    assert (
        MONDAY.read_time("at 3pm for 2 hours", "Friday")
        == "2023-12-01T15:00:00-08:00/2023-12-01T17:00:00-08:00"
    )


def test_an_hour_is_an_hour_when_the_clocks_change():
    clock = Clock(datetime(2024, 3, 10, 1, 30, tzinfo=ZONE))
    assert clock.read_time("in an hour") == "2024-03-10T03:30:00-07:00"


@given(st.dates(date(2000, 1, 1), date(2090, 1, 1)), st.integers(0, 360))
def test_a_day_and_month_mean_the_next_such_day_or_the_last(today, days):
    now = datetime(today.year, today.month, today.day, tzinfo=ZONE)
    for past, day in ((False, today + timedelta(days)), (True, today - timedelta(days))):
        assert Clock(now, past).read_date(f"{day:%B} {day.day}") == day.isoformat()


@given(
    st.lists(
        st.sampled_from(
            [
                "0",
                "5",
                "31",
                "99",
                "2024",
                "99999999999",
                ":",
                "/",
                "-",
                ".",
                "am",
                "may",
                "in",
                "hours",
                "days",
                "ago",
                "to",
                "th",
            ]
        )
    )
)
def test_no_words_make_the_parsers_fail(words):
    for text in ("".join(words), " ".join(words)):
        for moment in filter(None, (MONDAY.read_date(text), MONDAY.read_time(text, text))):
            assert all(datetime.fromisoformat(end) for end in moment.split("/"))


def test_numbers_choices_and_flags():
    assert [parsers.read_number(t) for t in ("twenty one", "$1,200.50", "3 or 4")] == [
        21,
        1200.5,
        None,
    ]
    choices = Type(KGF.Cabin, "cabin", choices=("Economy", "Premium Economy", "2"))
    read = [
        parsers.read_choice(t, choices)
        for t in ("economy", "premium economy class", "two", "first")
    ]
    assert read == ["Economy", "Premium Economy", "2", None]
    assert parsers.read_flag("breakfast", "without", ("False", "True")) == "False"
    assert parsers.read_flag("breakfast", "with", ()) is True
