from datetime import date, timedelta
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from itemrec_assets.project.periods import Calendar, Unit, choose_unit, shift


@pytest.mark.parametrize(
    ("days", "unit"),
    [
        (0, "day"),
        (10, "day"),
        (45, "week"),
        (90, "month"),
        (2900, "month"),
        (3500, "quarter"),
        (8200, "year"),
    ],
)
def test_the_period_suits_the_span(days, unit):
    first = date(2001, 1, 15)
    assert choose_unit(first, first + timedelta(days)) == unit


def test_bounds_round_outward():
    calendar = Calendar.covering(date(2023, 11, 15), date(2024, 1, 1), "month")
    assert list(calendar) == [date(2023, 11, 1), date(2023, 12, 1), date(2024, 1, 1)]
    assert calendar.cutoffs == list(calendar)[1:]


@given(st.dates(date(1990, 1, 1), date(2040, 1, 1)), st.sampled_from(get_args(Unit)))
def test_each_day_is_in_exactly_one_period(day, unit):
    [start] = Calendar.covering(day, day, unit)
    assert start <= day < shift(start, unit, 1)
    assert shift(shift(start, unit, -7), unit, 7) == start
