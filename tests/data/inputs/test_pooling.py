import ctypes

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from bitquorum.data.dataset import load_dataset
from bitquorum.data.encoding import read_rows
from bitquorum.errors import InputError
from bitquorum.export.description import describe
from bitquorum.settings.data import DataSettings
from tests.conftest import SMALL, trained_build
from tests.export.firmware import Firmware

DIGITS = load_digits()
IMAGES = (DIGITS.images.repeat(3, axis=1).repeat(3, axis=2)[:600, 1:, :-1] * 15).astype(np.uint8)


def dataset(tmp_path, x, y=DIGITS.target[:600], **settings):
    np.savez(tmp_path / "rows.npz", x=x, y=y)
    return load_dataset(DataSettings(path=str(tmp_path / "rows.npz"), **settings), 0)


@pytest.mark.parametrize("shape", [(23, 23), (529,), (1, 23, 23), (23, 23, 1)])
def test_large_images_are_pooled_in_any_layout(shape, tmp_path):
    schema = dataset(tmp_path, IMAGES.reshape(-1, *shape)).schema
    blocks = {entry.column: entry.pixels for entry in schema.inputs}
    assert (blocks["y2 x10"], blocks["y22 x10"], schema.bits) == ((56, 57, 79, 80), (516, 517), 4)


def test_channels_are_pooled_apart(tmp_path):
    colour = np.stack([IMAGES, 255 - IMAGES, IMAGES // 2], axis=-1)
    blocks = {entry.column: entry.pixels for entry in dataset(tmp_path, colour, pool=2).schema.inputs}
    assert blocks["y0 x10 c1"] == (31, 34, 100, 103)


def test_rows_are_left_alone_if_they_are_small_or_no_images_or_their_detail_matters(tmp_path):
    rng, flat = np.random.default_rng(0), IMAGES.reshape(600, -1)
    detail = rng.integers(2, size=600)
    striped = IMAGES[:, :22, :22] + 12.0 * detail[:, None, None] * (-1) ** np.arange(22)
    for x, y in (
        (DIGITS.images[:600], detail),
        (rng.permutation(flat, axis=1), DIGITS.target[:600]),
        (striped, detail),
    ):
        assert not dataset(tmp_path, x, y).schema.pixels
    assert not dataset(tmp_path, IMAGES, pool=1).schema.pixels
    with pytest.raises(InputError, match=r"data\.pool needs images"):
        dataset(tmp_path, flat[:, :500], pool=2)


def test_predict_core_json_and_core_h_agree_on_each_inputs_pixels(tmp_path):
    dataset(tmp_path, IMAGES)
    trained = trained_build(
        tmp_path / "rows.npz", tmp_path / "build", SMALL | {"data.pool": 3, "train.steps": 20}
    ).trained
    flat = IMAGES.reshape(600, -1)
    pd.DataFrame(flat).to_csv(tmp_path / "new.csv", index=False, header=False)
    rows, from_text = (read_rows(tmp_path / name, trained.encoding, DataSettings()) for name in ("rows.npz", "new.csv"))
    by_hand = [
        np.searchsorted(each["edges"], flat[:, each["pixels"]].mean(axis=1), "right")
        for each in describe(trained)["inputs"]
    ]
    assert rows.words.tolist() == from_text.words.tolist() == np.transpose(by_hand).tolist()
    firmware, word = Firmware(trained, tmp_path), np.zeros(64, "<u4")
    for image, expected in zip(flat, trained.ensemble.pack_rows(rows.words), strict=True):
        firmware.call("encode_image", ctypes.c_int, image, word, None)
        assert word.tobytes()[: len(expected)] == expected
