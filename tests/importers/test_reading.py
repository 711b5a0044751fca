"""Whatever value is spelt in an ordinary way reads back as that value, and anything else is refused."""

from contextlib import suppress
from datetime import datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.importers.reading.numbers import decimal_marks, read_number
from memory.importers.reading.times import date_orders, read_time

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)
moments = st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)).map(lambda at: at.replace(microsecond=0))  # noqa: DTZ001


@seeded
@given(
    units=st.integers(-(10**12), 10**12),
    places=st.integers(0, 8),
    marks=st.sampled_from([(".", ""), (".", ","), (".", " "), (".", "'"), (",", ""), (",", "."), (",", "\u00a0")]),
    negative=st.sampled_from(["-{}", "\u2212{}", "- {}", "({})", "{}-"]),
    money=st.sampled_from(["{}", "${}", "{} €"]),
)
def test_a_number_in_any_ordinary_spelling(units, places, marks, negative, money):
    value, (point, group) = Decimal(units).scaleb(-places), marks
    text = f"{abs(value):,.{places}f}".translate({ord("."): point, ord(","): group})
    text = negative.format(text) if value < 0 else money.format(text)
    assert read_number(text, {point}) == value
    assert decimal_marks([text]) <= {point}


@seeded
@given(st.integers(1000, 999_999))
def test_thousands_are_never_guessed(value):
    with pytest.raises(ValueError, match="decimals or thousands"):
        read_number(f"{value:,}", set())


@seeded
@given(st.text("0123456789.,-+()eE $naif", max_size=12))
def test_other_text_is_a_finite_number_or_refused(text):
    with suppress(ValueError):
        assert read_number(text, {"."}).is_finite()


@seeded
@given(
    at=moments,
    day=st.sampled_from(
        ["%Y-%m-%d", "%Y.%m.%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%Y"]
    ),
    clock=st.sampled_from([" %H:%M:%S", ", %H:%M:%S", " %I:%M:%S %p", " %H:%M:%S.000"]),
)
def test_a_time_in_any_ordinary_spelling(at, day, clock):
    order = "mdy" if day.startswith("%m") else "dmy"
    assert read_time(at.strftime(day + clock), {order}) == at
    assert date_orders([at.strftime(day + clock)]) <= {order}


@seeded
@given(moments.filter(lambda at: at.day <= 12 and at.day != at.month))
def test_day_against_month_is_never_guessed(at):
    with pytest.raises(ValueError, match="--date-order"):
        read_time(at.strftime("%d/%m/%Y %H:%M"), set())


@seeded
@given(st.text("0123456789-./: TZ+;apm", max_size=24))
def test_other_text_is_a_time_or_refused(text):
    with suppress(ValueError):
        assert isinstance(read_time(text, {"dmy"}), datetime)
