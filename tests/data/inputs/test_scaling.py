import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitquorum.circuit.schema import Input, Schema, decode
from bitquorum.data.encoding import encode
from tests.data.tables import made, noise

SKEWED = np.exp(2 * noise(1000))


def test_auto_gives_quantiles_to_skewed_columns_alone():
    x = {"skewed": SKEWED, "normal": noise(1000), "count": np.arange(1000) % 7}

    def linear(**options):
        return [entry.is_linear for entry in made(x, **options).schema.inputs]

    assert linear() == linear(plain=True) == [False, True, True]
    assert linear(scaling="linear") == [True] * 3
    assert linear(scaling="quantile") == [False] * 3


def test_no_code_of_a_skewed_column_is_crowded():
    assert np.bincount(made(SKEWED, hold_out=False).train.words[:, 0]).max() < 30


@pytest.mark.parametrize("markers", [[-9999], [-9999, 9999]])
def test_a_marker_leaves_most_codes_to_the_real_values(markers):
    x = noise(1000)
    x[:100] = np.resize(markers, 100)
    codes = made(x, hold_out=False).train.words[:, 0]
    assert len(set(codes[100:])) >= 48
    assert not set(codes[100:]) & set(codes[:100])


def test_a_marker_does_not_merge_a_few_levels():
    assert len(set(made(np.resize([1, 2, 3, 4, 5, -9999], 120)).train.words[:, 0])) == 6


@pytest.mark.parametrize("headroom", [0, 0.25])
def test_every_code_decodes_to_a_value_that_has_it(headroom):
    schema = made({"skewed": SKEWED, "normal": noise(1000)}, headroom=headroom).schema
    codes = np.tile(np.arange(64), (2, 1)).T
    rows = encode(decode(codes, schema), schema)
    assert np.array_equal(rows.words, codes)
    assert not rows.out_of_range.any()
    assert Schema.model_validate_json(schema.model_dump_json()) == schema


@given(st.floats(-1e12, 1e12), st.floats(1e-3, 1e12), st.integers(1, 12))
def test_linear_edges_are_the_very_floats_at_which_the_formula_steps(low, width, bits):
    entry, top = Input(column="x", low=low, high=low + width, fill=low), 2**bits - 1
    edges, ends = entry.edges(bits), np.array(entry.unclipped(bits))
    x = np.concatenate([edges, np.nextafter(edges, -np.inf), [-1e30, -0.0, 0.0, 1e30]])
    formula = np.clip(np.floor((x - entry.low) / (entry.high - entry.low) * top + 0.5), 0, top)
    assert np.array_equal(np.searchsorted(edges, x, side="right"), formula)
    assert np.array_equal(entry.encode(x, bits)[0], formula)
    assert not entry.encode(ends, bits)[1].any()
    assert entry.encode(np.nextafter(ends, [-np.inf, np.inf]), bits)[1].all()


@pytest.mark.parametrize("bits", [2, 12])
def test_recoded_rows_equal_rows_that_are_encoded_afresh(bits):
    x = {"kind": ["a", "b", None, "c"] * 250, "skewed": SKEWED, "offset": 1e9 + noise(1000)}
    usual, afresh = made(x), made(x, bits=bits)
    assert usual.schema.with_bits(bits) == afresh.schema
    for name, recoded in vars(usual.test.recoded(afresh.schema)).items():
        assert np.array_equal(recoded, getattr(afresh.test, name)), name


def test_values_are_float32_only_where_that_is_exact():
    assert made(np.arange(40) / 4).train.values.dtype == np.float32
    assert made(np.arange(40) / 10).train.values.dtype == np.float64
