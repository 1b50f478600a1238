import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitquorum.settings.names import identifiers


@pytest.mark.parametrize(
    "expected",
    [
        {"-1": "minus_1", "1": "1", "+1": "plus_1", "\N{MINUS SIGN}2": "minus_2", ".5": "point_5"},
        {"ΔT": "delta_t", "T": "t", "µs": "mu_s", "温度": "u6e29_u5ea6", "Größe": "grosse", "søn": "son"},
        {"<=50K": "lt_50k", ">50K": "gt_50k", "A-": "a_minus", "x is -1": "x_is_minus_1", "x≠1": "x_not_1"},
        {"Iris-setosa": "iris_setosa", "petal length (cm)": "petal_length_cm", "a - b": "a_b", "°C": "c"},
        {"✓": "check_mark", "✗": "ballot_x", "load %": "load_percent_sign", "load": "load"},
        {"T": "t_at_0", "t": "t_at_1", "t_2": "t_2"},
        {"é": "e_at_0", "e": "e", "1.5": "1_full_stop_5", "1-5": "1_minus_5"},
    ],
)
def test_no_identifier_suggests_another_name(expected):
    assert identifiers(expected) == list(expected.values())


@given(st.lists(st.text(max_size=3) | st.sampled_from(["a", "A", "a_at_0", "a_at_1", "a" * 60, "a" * 61]), max_size=8))
def test_identifiers_are_plain_and_all_different(names):
    made = identifiers(names)
    assert len(set(made)) == len(names)
    assert all(re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)*", each) for each in made)
