import numpy as np
import pandas as pd
import pytest

from bitquorum.circuit.schema import Input, Schema, decode
from bitquorum.data.encoding import encode, encode_table, read_rows
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings

SCHEMA = Schema(
    task="classify",
    bits=2,
    inputs=(
        Input(column="air temp", low=0, high=6, fill=4),
        Input(column="mass", low=-3, high=0, fill=-1),
        Input(column="site", low=0, high=1, fill=1, category="Oslo"),
        Input(column="site", low=0, high=1, fill=0, category="Rome"),
    ),
    columns=("air temp", "mass", "site", "label"),
    target="label",
    labels=("01", "02"),
)
SINGLE = Schema(task="regress", bits=2, inputs=SCHEMA.inputs[1:2], columns=("mass", "y"), target="y")


@pytest.fixture
def predict(write):
    return lambda text, schema=SCHEMA: read_rows(write(text), schema, DataSettings(header=True, delimiter=","))


@pytest.mark.parametrize(
    "text",
    [
        "air temp,mass,site,label\n1.5,-2,Rome,02\n",
        "note,SITE , Mass,Air_Temp,note\nhello,rome,-2,1.5,again",
        "Results\n\nair temp;mass;site\n1,5;-2;Rome\n",
        "1.5,-2,Rome",
        "1,5;-2;Rome;2\n",
        "1.5   -2  Rome\n",
        "1.5\t-2\tRome\t\n",
    ],
)
def test_one_row_is_read_in_any_form(text, predict):
    assert predict(text).values.tolist() == [[1.5, -2, 0, 1]]


def test_missing_cells_take_the_training_fill(predict):
    rows = predict("NA,,?\n1,-2,\n")
    assert rows.values.tolist() == [[4, -1, 1, 0], [1, -2, 1, 0]]
    assert not rows.out_of_range.any()


def test_clipped_inputs_and_new_categories_are_flagged(predict):
    rows = predict("9,-2,Oslo\n2,-2,Paris\n2,-2,Oslo\n")
    assert rows.words.tolist() == [[3, 1, 3, 0], [1, 1, 0, 0], [1, 1, 3, 0]]
    assert rows.out_of_range.tolist() == [True, True, False]
    assert rows.values[0, 0] == 9


def test_a_bad_target_never_costs_a_row(predict):
    assert predict("1,-2,Oslo,2\n1,-2,Oslo,\n1,-2,Oslo,new\n").targets.tolist() == [1, -1, -1]
    assert predict("1,-2,Oslo,?\n").targets.tolist() == [-1]


def test_bare_delimiters_are_a_row_but_an_empty_line_is_not(predict):
    assert predict("air temp,mass,site\n1,0,Oslo\n\n,,\n2,0,Oslo\n,,\n\n").values[:, 0].tolist() == [1, 4, 2]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("mass\n-2\n\n-3\n\n", [-2, -1, -3]),
        ('mass\n-2\n""\n', [-2, -1]),
        ("mass\n-2,5\n-0,5\n", [-2.5, -0.5]),
        ("\n-2\n", [-1, -2]),
        ("-2", [-2]),
    ],
)
def test_a_file_of_one_column_keeps_its_missing_cells(text, values, predict):
    assert predict(text, SINGLE).values[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("air temp,mas,site\n1,2,Oslo\n", 'no column "mass".*Did you mean "mas"'),
        ("a,b,c\n1,2,Oslo\n", 'no column "air temp", "mass", "site"'),
        ("air temp,mass,mass,site\n1,2,3,Oslo\n", 'both named "mass"'),
        ("1,2\n", "has 2 columns"),
        ("1,2,Oslo\nwarm,2,Oslo\n", 'line 2, column "column_1": "warm" is not a number'),
        ("warm,2,Oslo\n", '"warm" is not a number'),
    ],
)
def test_a_table_that_does_not_match_gets_one_message(text, message, predict):
    with pytest.raises(InputError, match=message):
        predict(text)


def test_a_header_is_passed_over_if_training_had_none(rows, write, load):
    schema = load(write(rows[1:])).schema
    assert read_rows(write(rows[:2]), schema, DataSettings(header=False)).values[0, 1] == int(rows[1][1])


def test_a_data_frame_is_matched_by_name():
    frame = pd.DataFrame({"site": ["Rome", None], "mass": pd.array([None, -3], dtype="Int64"), "air temp": [1, 2]})
    assert encode_table(table_from_arrays(frame), SCHEMA).values.tolist() == [[1, -1, 0, 1], [2, -3, 1, 0]]


def test_codes_round_half_up_and_decode_to_the_nearest_value():
    rows = encode([[-2.51], [-2.5], [-1.5], [0.49], [0.5], [np.nan]], SINGLE)
    assert rows.words[:, 0].tolist() == [0, 1, 2, 3, 3, 2]
    assert rows.out_of_range.tolist() == [False, False, False, False, True, False]
    assert decode(rows.take([0, 1, 4]).words, SINGLE)[:, 0].tolist() == [-3, -2, 0]
    assert len(rows.take([])) == 0


def test_an_absent_target_is_minus_one_or_nan(predict):
    assert predict("1,-2,Oslo\n").targets.tolist() == [-1]
    assert np.isnan([*predict("mass\n-2\n", SINGLE).targets, *encode([[0]], SINGLE).targets]).tolist() == [True, True]


@pytest.mark.parametrize(("cell", "given"), [("{}00,5", None), ("{}.250", ",")])
def test_the_schema_keeps_the_decimal_mark_that_was_shown_or_given(cell, given, write, load):
    path = write([["x", "y"], *([cell.format(i), i % 2] for i in range(1, 20))], delimiter=";")
    assert load(path, decimal=given).schema.decimal == ","


@pytest.mark.parametrize(
    ("text", "value"),
    [("mass\n4.500\n", 4500), ("mass;y\n4.500;1\n", 4500), ("mass\n4,500\n", 4.5), ("mass;y\n4.500;0.25\n", 4.5)],
)
def test_new_rows_take_the_training_decimal_mark_unless_they_show_another(text, value, predict):
    assert predict(text, SINGLE.model_copy(update={"decimal": ","})).values[0, 0] == value


def test_a_delimiter_that_speaks_against_the_training_decimal_mark_needs_the_setting(write):
    path, schema = write("mass,y\n4.500,1\n"), SINGLE.model_copy(update={"decimal": ","})
    with pytest.raises(InputError, match=r"line 2.*data\.decimal"):
        read_rows(path, schema, DataSettings())
    assert [read_rows(path, schema, DataSettings(decimal=mark)).values[0, 0] for mark in ".,"] == [4.5, 4500]


def test_a_trained_category_in_the_last_row_is_not_a_summary(write, load):
    body = [[["good", "poor", "average"][i % 3], i / 4, i % 2] for i in range(30)]
    schema = load(write([["grade", "x", "y"], *body])).schema
    new = [["grade", "x"], *[["good", 1]] * 6]
    assert read_rows(write([*new, ["average", 2]]), schema, DataSettings()).values[-1].tolist() == [1, 0, 0, 2]
    with pytest.raises(InputError, match=r"line 8.*summary"):
        read_rows(write([*new, ["Total", 6]]), schema, DataSettings())


@pytest.mark.parametrize("units", ["°C,kg,,", "-,-,(name),", ",,,class", "-,-,,-"])
def test_a_row_of_units_is_refused_by_its_line(units, predict):
    with pytest.raises(InputError, match=r"line 2.*units"):
        predict(f"air temp,mass,site,label\n{units}\n1,-2,Oslo,01\n")
