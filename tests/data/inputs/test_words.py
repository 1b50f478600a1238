import numpy as np
import pandas as pd
import pytest

from bitquorum.data.dataset import make_dataset
from bitquorum.data.encoding import encode
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.errors import InputError
from bitquorum.settings import design_file

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "adc": RNG.integers(0, 4096, 400),
        "offset": RNG.integers(-100, 101, 400),
        "volts": RNG.uniform(0.5, 3.3, 400),
        "kind": RNG.choice(["a", "b"], 400),
    }
)
CLASSES = RNG.integers(2, size=400)


def read(frame=TABLE, targets=CLASSES, **settings):
    data = design_file.from_values({f"data.{key}": value for key, value in settings.items()}).data
    return make_dataset(table_from_arrays(frame, targets), data, 0, hold_out=False, plain=True)


def formats(dataset):
    return [str(entry.port.format) for entry in dataset.schema.inputs]


def test_whole_numbers_pass_unchanged_in_the_narrowest_word_and_a_category_is_a_bit():
    dataset = read()
    assert [formats(dataset)[k] for k in (0, 1, 3, 4)] == ["u12", "s8", "u1", "u1"]
    assert np.array_equal(dataset.train.words[:, :2], TABLE[["adc", "offset"]])
    assert np.array_equal(dataset.train.words[:, 3], TABLE.kind == "a")


def test_a_median_of_a_half_leaves_a_column_with_gaps_whole_but_a_real_half_does_not():
    frame = pd.DataFrame({"gaps": [1, 1, 4, 4, np.nan] * 80, "halves": [0.5, 0.5, 0.5, 1, 2] * 80})
    gaps, halves = (entry.port.format for entry in read(frame).schema.inputs)
    assert (str(gaps), halves.fraction_bits > 0) == ("u3", True)


def test_whole_numbers_keep_a_marker_of_32_bits_and_are_scaled_only_if_no_word_holds_them():
    frame = pd.DataFrame({"marked": [*range(9), 999_999_999] * 40, "huge": RNG.normal(0, 1e30, 400)})
    dataset = read(frame)
    assert np.array_equal(dataset.train.words[:, 0], frame.marked)
    assert dataset.schema.inputs[1].port.format.bits <= 16


@pytest.mark.parametrize(
    ("centre", "width"), [(0, 1), (1013.25, 20), (47.6, 1e-4), (0, 1e-12), (1e20, 1e15), (1e12, 1)]
)
def test_other_numbers_keep_twelve_bits_of_their_range_and_the_core_can_see_a_far_one(centre, width):
    x = centre + width * RNG.uniform(-0.5, 0.5, 400)
    dataset = read(pd.DataFrame({"x": x}))
    port = dataset.schema.inputs[0].port
    assert np.abs(dataset.train.words[:, 0] / port.format.scale - x).max() <= width / 2**11
    far = encode([[centre - 10 * width], [centre + 10 * width]], dataset.schema)
    assert far.words[0, 0] < port.limits[0] < port.limits[1] < far.words[1, 0]
    assert far.out_of_range.all()


def test_a_huge_marker_is_clipped_and_leaves_the_other_values_their_precision():
    x = np.where(np.arange(400) % 10 == 0, 3e38, RNG.random(400))
    words = read(pd.DataFrame({"x": x})).train.words[:, 0]
    assert len(np.unique(words[x < 1])) > 300
    assert words[x > 1].min() > words[x < 1].max()


def test_a_given_format_rounds_half_up_and_clips():
    dataset = read(words={"volts": "S8.4", "offset": "s12"})
    assert formats(dataset)[:3] == ["u12", "s12", "s8.4"]
    rows = encode([[0, 0, value, 1, 0] for value in (1 / 32, -1 / 32, -3 / 32, 100, -100)], dataset.schema)
    assert rows.words[:, 2].tolist() == [1, 0, -1, 127, -128]


@pytest.mark.parametrize("targets", [CLASSES, RNG.random(400)], ids=["classes", "regression"])
def test_a_word_out_of_range_is_unfamiliar_too_and_no_training_row_is(targets):
    dataset = read(targets=targets, words="s24.8")
    assert not dataset.train.out_of_range.any()
    for number in range(3):
        low, high = dataset.schema.inputs[number].port.limits
        values = np.tile(dataset.train.values[0].astype(float), (4, 1))
        values[:, number] = np.array([low - 1, low, high, high + 1]) / 256
        rows = encode(values, dataset.schema)
        assert rows.out_of_range.tolist() == [True, False, False, True]
        assert rows.unfamiliar.all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"words": "u8"}, r'"adc" runs from \d+ to \d+, so "u8" would clip \d+ training rows.*"u12"'),
        ({"words": {"offset": "u12"}}, r'"offset" runs from -\d+ to \d+, so "u12" would clip'),
        ({"words": {"volts": "u8.-4"}}, "would give all its rows one word"),
        ({"words": {"kind": "u8"}}, 'names "kind", but the inputs that are numbers are'),
        ({"words": {"volt": "u8"}}, 'names "volt"'),
        ({"words": "int8"}, "is not a format such as"),
        ({"words": "s64"}, "1 to 52 bits"),
        ({"words": 8}, "data.words cannot be 8"),
        ({"words": "s16", "encode": "host"}, "is for a core that takes words"),
    ],
)
def test_a_format_that_cannot_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        read(**settings)


def test_a_format_that_loses_a_little_is_noted():
    notes = " ".join(
        read(
            TABLE.assign(offset=TABLE.offset.mask(TABLE.index == 0, 200)), words={"offset": "s8", "volts": "u4"}
        ).reading.notes
    )
    assert '"s8" clips 1 training row' in notes
    assert '"u4" rounds to only 3 words' in notes
