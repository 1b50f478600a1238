"""Files from instruments, and `data.skip`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bitquorum.data.files.reader import read_table
from bitquorum.errors import InputError
from bitquorum.flow.store.build import Build
from bitquorum.settings import design_file
from bitquorum.settings.data import DataSettings

VALUES = np.random.default_rng(0).normal(size=(40, 2)).round(2).astype(str).tolist()
ROWS = [[*values, "ab"[k % 2]] for k, values in enumerate(VALUES)]
HEADER = ["force", "strain", "state"]
PREAMBLES = {
    "keys and values": [["Logger", "7"], ["Rate", "100"], [], ["Channels", "force", "strain"], ["End", "of it"]],
    "longer than the table": [["Logger", "7"], *([f"Setting {k}", str(k)] for k in range(120))],
    "as wide as the table": [["Model", "Z", "new"], ["Gain", "2", "dB"], ["Offset", "0", "V"]],
}
PREAMBLE = PREAMBLES["keys and values"]


def cells(table):
    return np.transpose(table.cells).tolist()


def advised_skip(path, **settings):
    with pytest.raises(InputError, match="preamble") as refused:
        read_table(path, DataSettings(**settings))
    return int(re.search(r"data.skip = (\d+)", str(refused.value))[1]), str(refused.value)


@pytest.mark.parametrize("kind", PREAMBLES)
@pytest.mark.parametrize("unfilled", [[], ["Comment"]])
def test_a_preamble_is_named_with_the_skip_that_reads_the_table(kind, unfilled, write):
    path = write([*PREAMBLES[kind], HEADER + unfilled, *ROWS], delimiter="\t")
    skip, _ = advised_skip(path, target="state")
    table = read_table(path, DataSettings(skip=skip))
    assert (skip, list(table.columns), cells(table)) == (len(PREAMBLES[kind]), HEADER, ROWS)


def test_a_header_that_must_go_with_the_preamble_leaves_the_targets_number(write, load):
    path = write([["A", "B", "C", "Start", "Step"], ["Volt", "Volt", "Text", "0.1", "0.2"], *ROWS])
    skip, message = advised_skip(path, target="C")
    assert (skip, "--target 3" in message) == (2, True)
    assert load(path, skip=2, target="3").schema.labels == ("a", "b")


def test_a_broken_row_further_down_is_not_blamed_on_a_preamble(write):
    with pytest.raises(InputError, match=r"line 13 has 2 cells.*data.delimiter.$"):
        read_table(write([["Title"], HEADER, *ROWS[:10], ["1", "2"], *ROWS]), DataSettings())


@pytest.mark.parametrize(
    "above", [[HEADER], [*PREAMBLE, HEADER], [*PREAMBLE[3:], HEADER], [*PREAMBLE * 20, HEADER], PREAMBLE], ids=len
)
def test_a_later_file_loses_no_row_whatever_its_own_preamble(above, write, load):
    schema = load(write([*PREAMBLE, HEADER, *ROWS]), skip=5).schema
    assert cells(read_table(write([*above, *ROWS]), DataSettings(skip=5), schema)) == ROWS


def test_a_later_file_of_rows_alone_is_refused_until_it_gets_its_own_skip(write, load):
    schema = load(write([*PREAMBLE, HEADER, *ROWS]), skip=5).schema
    with pytest.raises(InputError, match=r"line 1 looks like a row of data.*may be 0"):
        read_table(write(ROWS), DataSettings(skip=5), schema)
    assert cells(read_table(write(ROWS), DataSettings(skip=0), schema)) == ROWS


def test_rows_of_a_sheet_and_lines_above_json_are_skipped(write, tmp_path):
    padded = [[*row, "", "", ""][:3] for row in (*PREAMBLE, HEADER, *ROWS)]
    pd.DataFrame(padded).to_excel(tmp_path / "t.xlsx", header=False, index=False)
    assert cells(read_table(tmp_path / "t.xlsx", DataSettings(skip=5))) == ROWS
    assert cells(read_table(write('booting\n{"a": 1}\n{"a": 2}\n'), DataSettings(skip=1))) == [[1], [2]]


def test_a_skip_that_can_have_no_effect_or_leaves_nothing_is_refused(write, tmp_path):
    np.savez(tmp_path / "t.npz", x=np.eye(3))
    with pytest.raises(InputError, match=r"no lines.*Remove data.skip"):
        read_table(tmp_path / "t.npz", DataSettings(skip=1))
    with pytest.raises(InputError, match=r"Remove data.skip"):
        design_file.load("digits", {"data.skip": 1})
    with pytest.raises(InputError, match="empty after 99 lines"):
        read_table(write([HEADER, *ROWS]), DataSettings(skip=99))


def test_test_rows_an_update_and_predict_each_take_a_file_with_or_without_the_preamble(write, cli):
    write([*PREAMBLE, HEADER, *ROWS], "logged.csv")
    write([HEADER, *ROWS], "clean.csv")
    settings = ["data.skip=5", "data.test=clean.csv", "network.neuron=table", "network.reloadable=true"]
    settings += ["network.hidden=[4]", "ensemble.members=1", "stream.length=1", "train.steps=20"]
    cli("train", "logged.csv", "--out", "old", *(part for each in settings for part in ("--set", each)))
    assert Build.open(Path("old")).report.data.held_out_rows == 40
    for name, skip in (("logged.csv", 5), ("clean.csv", None)):
        assert len(cli("predict", "old", name)[1].splitlines()) == 41
        cli("update", "old", name, "--out", f"new-{skip}")
        new = Build.open(Path(f"new-{skip}"))
        assert (new.report.data.rows, new.design.data.skip) == (40, skip)
    pd.read_csv("clean.csv").to_parquet("clean.parquet")
    assert [cli("predict", "old", "clean.parquet", *more)[0] for more in ([], ["--set", "data.skip=1"])] == [0, 2]
