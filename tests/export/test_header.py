"""`core.h`, compiled and called beside the host's own encoder and decoder."""

import ctypes
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bitquorum.circuit.schema import Extent
from bitquorum.export.header import header
from bitquorum.flow.store.build import Build
from bitquorum.model.ensemble import Model
from tests.conftest import SMALL, trained_build
from tests.designs import random_words
from tests.export.firmware import CC, STRICT, Firmware

HOSTILE = ['*/ #error "x', "a\\", "??/", "über ✓", "%s\n2", "Uber"]


def awkward_table(folder):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            HOSTILE[0]: rng.normal(0, 1, 400).round(2),
            HOSTILE[1]: rng.lognormal(0, 3, 400).round(3),
            HOSTILE[2]: rng.choice(HOSTILE[3:], 400),
            "tiny": rng.uniform(-3e-9, 1e-9, 400).round(15),
            "huge": rng.normal(1.7e9, 50, 400).round(),
            "mostly zero": rng.poisson(0.3, 400) * rng.integers(1, 900, 400),
        }
    )
    labels = np.array(HOSTILE)[np.digitize(frame[HOSTILE[0]], [-1, -0.5, 0, 0.5, 1])]
    frame.mask(rng.random(frame.shape) < 0.02).assign(label=labels).to_csv(folder / "awkward.csv", index=False)
    return folder / "awkward.csv"


@pytest.fixture(scope="module", params=[("host", 5), ("host", 12), ("core", 5)], ids=str)
def awkward(request, tmp_path_factory):
    folder, (encode, bits) = tmp_path_factory.mktemp("header"), request.param
    settings = SMALL | {"data.encode": encode, "data.bits": bits, "train.steps": 50}
    return Firmware(trained_build(awkward_table(folder), folder / "build", settings).trained, folder)


def edges(entry, bits):
    """The values at which a code changes, or some at which a word does."""
    if entry.port is None:
        return entry.edges(bits)
    word = entry.port.format
    words = np.append(np.linspace(word.least, word.greatest + 1, 28).round(), [-1, 0, 1, 2])
    return (words - 0.5) / word.scale


def around_every_edge(table):
    """Rows in which each input takes each of its edges and ends, and the doubles on either side of them."""
    marks = np.transpose([[*edges(each, table.bits), *each.unclipped(table.bits), 0, -0.0] for each in table.inputs])
    rows = np.vstack([marks, np.nextafter(marks, np.inf), np.nextafter(marks, -np.inf)])
    return np.vstack([rows, np.outer([np.inf, -np.inf, np.nan, -np.nan, 1e300], np.ones(len(table.inputs)))])


def test_rows_and_the_range_flag_equal_the_hosts_on_every_edge(awkward):
    values = around_every_edge(awkward.trained.encoding)
    assert not all(each.is_linear for each in awkward.trained.encoding.inputs)
    assert awkward.encode(values) == awkward.host(values)


def test_rows_with_gaps_strays_and_unseen_categories_are_flagged_as_the_host_flags_them(awkward):
    table, rng = awkward.trained.encoding, np.random.default_rng(0)
    low, high = np.transpose([(each.least, each.greatest) for each in table.familiar.extents])
    values = low + (high - low) * rng.normal(0.5, rng.uniform(0.1, 0.5, (3000, 1)), (3000, len(low)))
    categories = np.array([each.category is not None for each in table.inputs])
    values[:, categories] = np.eye(4)[rng.choice(4, 3000, p=[0.32, 0.32, 0.32, 0.04]), :3]
    for column in table.sources:
        values[np.ix_(rng.random(3000) < 0.25, [each.column == column for each in table.inputs])] = np.nan
    rows = awkward.encode(values)
    assert rows == awkward.host(values)
    assert {row[1:] for row in rows} == {(0, 0), (0, 1), (1, 0), (1, 1)}


def test_the_integer_path_gives_the_rows_of_the_same_numbers_read_as_text(awkward):
    table = awkward.trained.encoding
    marks = np.nan_to_num(around_every_edge(table)[: 2**table.bits : 1 + 2**table.bits // 200])
    digits, decimals = [], []
    for places in (1, 4, 9):
        scale = (places - 1 - np.floor(np.log10(np.abs(marks) + 1e-30))).clip(-6, 18).astype(int)
        for step in (-1, 0, 1):
            digits.append(np.round(marks * 10.0**scale).astype(int) + step)
            decimals.append(scale)
    digits, decimals = np.vstack(digits), np.vstack(decimals)
    values = np.vectorize(lambda d, k: float(f"{d}e{-k}"))(digits, decimals)
    digits[::7, 0], values[::7, 0] = -(2**31), np.nan
    assert awkward.encode_fixed(digits, decimals) == awkward.host(values)


def test_a_decimal_becomes_exactly_the_nearest_double(awkward):
    rng, rank = np.random.default_rng(0), awkward.library.bitquorum_core_rank_of_decimal_
    rank.restype = ctypes.c_int64
    for digits, decimals in zip(
        rng.integers(1, 2 ** rng.integers(1, 32, 5000)), rng.integers(-9, 19, 5000), strict=True
    ):
        assert rank(int(digits), int(decimals)) == np.float64(f"{digits}e{-decimals}").view(np.int64)


def test_names_and_labels_stay_text_and_answers_decode_as_the_hosts_do(awkward):
    trained, call = awkward.trained, awkward.call
    names = [call("input_name", ctypes.c_char_p, k).decode() for k in range(len(trained.encoding.inputs))]
    assert names == [each.name for each in trained.encoding.inputs]
    answers = Model(trained.ensemble).answer(random_words(trained.ensemble, 200))
    shown = trained.task.columns(answers)
    for k, answer in enumerate(awkward.words(answers)):
        assert call("label", ctypes.c_char_p, answer).decode() == shown["prediction"][k]
        assert call("class", ctypes.c_int, answer) == answers.class_[k]
        assert call("votes", ctypes.c_int, answer) == answers.votes[k]
        assert [call("review", ctypes.c_int, answer, flag) for flag in (0, 1)] == [shown["review"][k], 1]


@pytest.mark.parametrize("target", ["y", "(y - 1020) * 1e-9", "y * 1e12", "exp(y / 12 - 80)"])
def test_a_value_and_its_band_are_in_the_users_units(target, curve_csv, tmp_path):
    pd.read_csv(curve_csv).eval(f"y = {target}").to_csv(tmp_path / "scaled.csv", index=False)
    trained = trained_build(tmp_path / "scaled.csv", tmp_path / "build", SMALL | {"train.steps": 100}).trained
    assert trained.task.log == target.startswith("exp")
    firmware, answers = Firmware(trained, tmp_path), Model(trained.ensemble).answer(random_words(trained.ensemble, 100))
    for unfamiliar in (False, True):
        expected = pd.DataFrame(trained.task.columns(answers, unfamiliar))[["prediction", "low", "high"]].to_numpy()
        assert firmware.bands(answers, unfamiliar) == pytest.approx(expected, rel=1e-6, abs=1e-6 * expected.std())


@pytest.fixture(scope="module")
def curve(curve_csv, tmp_path_factory):
    return trained_build(curve_csv, tmp_path_factory.mktemp("curve") / "build", SMALL | {"train.steps": 100}).trained


class FixedBand(ctypes.Structure):
    _fields_ = (*((name, ctypes.c_int64) for name in ("value", "low", "high")), ("decimals", ctypes.c_int))


@pytest.mark.parametrize(("least", "greatest", "shift"), [(1e-22, 1e5, 0), (1e9, 1e45, 0), (3, 1e5, 40)])
def test_a_log_scale_of_any_reach_is_decoded_to_one_part_in_a_million(least, greatest, shift, curve, tmp_path):
    answers = Model(curve.ensemble).answer(random_words(curve.ensemble, 100))
    scale = np.log(greatest / least) / np.ptp(answers.median)
    units = {"scale": scale, "offset": np.log(least) - scale * answers.median.min(), "log": True, "shift": shift}
    task = curve.task.replaced(**units, floor=1, factor=0.1, blind_band=(0 if shift else least * 1e3, greatest / 1e3))
    firmware = Firmware(curve.replaced(task=task), tmp_path)
    for unfamiliar in (False, True):
        expected = pd.DataFrame(task.columns(answers, unfamiliar))[["prediction", "low", "high"]].to_numpy()
        assert firmware.bands(answers, unfamiliar) == pytest.approx(expected, rel=1e-6, abs=1e-7 * shift)
        fixed = [firmware.call("value_fixed", FixedBand, each, 0, int(unfamiliar)) for each in firmware.words(answers)]
        values = [each.value / 10.0**each.decimals for each in fixed]
        assert values == pytest.approx(expected[:, 0], rel=1e-6, abs=1e-6 * shift)
        assert all(0 <= each.low <= each.value <= each.high for each in fixed)


@pytest.mark.parametrize(("start", "width"), [(1.7e18, 1e6), (-(2.0**60), 3e4), (-1e-3, 1e-3), (1e30, 1e16)])
def test_rows_far_from_values_as_large_as_timestamps_are_flagged_as_the_host_flags_them(start, width, curve, tmp_path):
    inputs = tuple(each.replaced(low=start, high=start + width, fill=start) for each in curve.encoding.inputs)
    familiar = curve.encoding.familiar.replaced(extents=(Extent(least=start, greatest=start + width, unit=width),) * 2)
    firmware = Firmware(curve.replaced(encoding=curve.encoding.replaced(inputs=inputs, familiar=familiar)), tmp_path)
    values = start + width * np.random.default_rng(0).uniform(-0.5, 1.5, (500, 2))
    values = np.vstack([values, [[0, start], [-start, start], [3 * start, start], [np.inf, start]]])
    rows = firmware.encode(values)
    assert rows == firmware.host(values)
    assert 0.3 < np.mean([row[2] for row in rows]) < 0.8


def test_a_released_build_gets_a_header_too(tmp_path):
    build = Build.open(
        shutil.copytree(Path(__file__).parents[1] / "flow" / "format-1" / "regression", tmp_path / "old")
    )
    firmware, values = Firmware(build.trained, tmp_path), around_every_edge(build.trained.encoding)
    assert firmware.encode(values) == firmware.host(values)


@pytest.mark.parametrize(
    "options",
    ["-std=c99 -pedantic", "-x c++ -std=c++11", "-std=c99 -DMINE_NO_FLOAT"],
    ids=["C", "C++", "no floating point"],
)
def test_two_headers_compile_clean_side_by_side(options, awkward, curve_csv, tmp_path):
    curve = trained_build(curve_csv, tmp_path / "build", SMALL | {"train.steps": 20, "fpga.top": "mine"})
    (tmp_path / "one.h").write_text(header(awkward.trained))
    (tmp_path / "two.h").write_text(header(curve.trained))
    main = "int main(void) { uint32_t a[MINE_ANSWER_WORDS] = {0}; return (int)mine_value_fixed(a, 0, 0).low; }"
    poison = "#pragma GCC poison float double" if "NO_FLOAT" in options else ""
    (tmp_path / "main.c").write_text(f'#include "one.h"\n{poison}\n#include "two.h"\n#include "two.h"\n{main}\n')
    subprocess.run([*CC, *options.split(), *STRICT, "-O2", "-c", "main.c"], cwd=tmp_path, check=True)
