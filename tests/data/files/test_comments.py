"""Lines that start with `#`."""

import pytest

from bitquorum.data.files.reader import read_table
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings

ROWS = [f"{k}.5,{k % 7},{'ab'[k % 2]}" for k in range(30)]


def read(write, lines):
    return read_table(write("\n".join(lines) + "\n"), DataSettings())


@pytest.mark.parametrize(
    "comment",
    ["# paused", "#paused", "#", "## a, b", "# a, b, c", "# paused,,", '# said,"stop', "# 9.5,1,a", "#t=3,u=4"],
)
@pytest.mark.parametrize("at", [0, 1, 12, 31])
def test_a_comment_is_passed_over_wherever_it_is_and_rows_keep_their_line_numbers(comment, at, write):
    lines = ["x,n,label", *ROWS]
    lines.insert(at, comment)
    table = read(write, lines)
    assert (table.columns, table.cells[0].tolist()) == (("x", "n", "label"), [f"{k}.5" for k in range(30)])
    assert table.cells[0].index.tolist() == [lines.index(row) + 1 for row in ROWS]
    assert table.notes == (f"Skipped 1 comment line in t.csv, starting with line {at + 1}.",)


@pytest.mark.parametrize("first", ["#ff0000", "#N/A", "#12", "# 12", "#DIV/0!", "#tag", "# of parts", "#"])
@pytest.mark.parametrize("others", ["red", "#00ff00"])
def test_a_row_that_merely_starts_with_the_sign_is_kept(first, others, write):
    table = read(write, ["tag,x,n,label", *(f"{first if k == 9 else others},{row}" for k, row in enumerate(ROWS))])
    assert (len(table.cells[0]), table.cells[0].iloc[9], table.notes) == (30, first, ())


@pytest.mark.parametrize("first", ["#N/A", "#12", "#ff0000"])
def test_such_a_value_is_kept_among_numbers_and_alone_and_is_an_error_if_its_row_is_cut_short(first, write):
    assert read(write, ["x,n,label", *ROWS, f"{first},1,a"]).cells[0].iloc[-1] == first
    assert read(write, ["x", *map(str, range(9)), first]).cells[0].iloc[-1] == first
    with pytest.raises(InputError, match="line 32 has 1 cell"):
        read(write, ["x,n,label", *ROWS, first])


def test_a_line_within_a_quoted_cell_is_no_comment(write):
    assert read(write, ["x,n,label", *ROWS, '1.5,1,"a', "# b", 'c"']).cells[2].iloc[-1] == "a\n# b\nc"


def test_a_header_may_be_the_last_of_many_comments(write):
    table = read(write, [*(f"# gain {k}; range {k}" for k in range(150)), "# x,n,label", *ROWS])
    assert (table.columns, len(table.cells[0])) == (("x", "n", "label"), 30)
