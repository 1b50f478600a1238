import re
import subprocess

import pytest

from bitquorum.data.files.reader import read_table
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings

ROWS = [f"{k}.5,{k % 7},{'ab'[k % 2]}" for k in range(30)]


@pytest.mark.parametrize("prefix", ["10:15:{:02}.003 -> ", "[{:4}.25] ", "I ({}) imu: ", "2027-01-02 10:15:{:02} "])
@pytest.mark.parametrize("header", [["x,n,label"], []])
def test_a_prefix_on_each_line_is_named_with_a_command_that_removes_it(prefix, header, write):
    path = write("".join(f"{prefix.format(k)}{line}\n" for k, line in enumerate([*header, *ROWS])))
    with pytest.raises(InputError, match="each line starts with a prefix") as refused:
        read_table(path, DataSettings())
    script = re.search(r"sed -E '(.*)' FILE", str(refused.value))[1]
    assert subprocess.check_output(["sed", "-E", script, path], text=True).splitlines() == [*header, *ROWS]
    ignored = f"{prefix.format(0)}x" if header else "1"
    assert len(read_table(path, DataSettings(ignore=[ignored])).cells[0]) == 30


@pytest.mark.parametrize("cell", ["2027-01-02 10:15:{:02} UTC", "Jan 2 10:15:{:02} 2027", "Room: {}", "[a] b{}"])
def test_a_first_column_of_times_or_names_is_no_prefix(cell, write):
    path = write("".join(["first,x,n,label\n", *(f"{cell.format(k)},{line}\n" for k, line in enumerate(ROWS))]))
    assert read_table(path, DataSettings()).cells[0].iloc[0] == cell.format(0)
