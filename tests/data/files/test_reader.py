import numpy as np
import pandas as pd
import pytest

from bitquorum.data.encoding import read_rows
from bitquorum.data.files.reader import read_table
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings


def german(rows):
    return [rows[0], *([a.replace(".", ","), f"{int(b):,}".replace(",", "."), c, d] for a, b, c, d in rows[1:])]


FORMS = {
    "semicolons": lambda rows, write: write(rows, delimiter=";"),
    "tabs and CRLF": lambda rows, write: write(rows, delimiter="\t", end="\r\n"),
    "CR": lambda rows, write: write(rows, end="\r"),
    "aligned spaces": lambda rows, write: write(rows, delimiter="   "),
    "padded cells": lambda rows, write: write(rows, delimiter=",  "),
    "decimal commas": lambda rows, write: write(german(rows), delimiter=";"),
    "spaces and decimal commas": lambda rows, write: write(german(rows)[1:], delimiter=" "),
    "quoted decimal commas": lambda rows, write: write(german(rows)),
    "thousands": lambda rows, write: write([rows[0], *([a, f"{int(b):,}", c, d] for a, b, c, d in rows[1:])]),
    "byte order mark": lambda rows, write: write(rows, encoding="utf-8-sig"),
    "UTF-16": lambda rows, write: write(rows, delimiter="\t", encoding="utf-16"),
    "Windows text": lambda rows, write: write(rows, encoding="cp1252"),
    "separate accents": lambda rows, write: write([[c.replace("é", "e\u0301") for c in row] for row in rows]),
    "empty rows": lambda rows, write: write([[], *rows[:5], [], *rows[5:], [""] * 4, []]),
    "title": lambda rows, write: write([["Survey of 2024", " first part"], [], *rows]),
    "spreadsheet title": lambda rows, write: write([["Survey", "", "", ""], ["By", "me", "", ""], [""] * 4, *rows]),
    "title and spaces": lambda rows, write: write([["My", "survey"], *rows], delimiter="  "),
    "title and no header": lambda rows, write: write([["Survey", "", "", ""], [""] * 4, *rows[1:]]),
    "no header": lambda rows, write: write(rows[1:]),
    "cased names": lambda rows, write: write([[f" {name.upper()} " for name in rows[0]], *rows[1:]]),
    "trailing delimiter": lambda rows, write: write([[*row, ""] for row in rows]),
    "pandas index": lambda rows, write: write([[2 * i or "", *row] for i, row in enumerate(rows)]),
    "R row names": lambda rows, write: write([rows[0], *([i, *row] for i, row in enumerate(rows[1:], 1))]),
    "free text": lambda rows, write: write([[f"seen\non day {i}, late", *row] for i, row in enumerate(rows)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_rows(form, rows, write, load):
    clean = load(write(rows, "clean.csv"))
    path = FORMS[form](rows, write)
    other = load(path)
    assert other.schema.labels == ("=high", "café", "None", 'say "a, b"')
    assert other.reading.digest == clean.reading.digest
    assert np.array_equal(other.train.words, clean.train.words)
    predicted = read_rows(path, clean.schema, DataSettings())
    assert predicted.values[:, :2].tolist() == np.float64([row[:2] for row in rows[1:]]).tolist()
    assert [clean.schema.labels[index] for index in predicted.targets] == [row[3] for row in rows[1:]]


def test_a_workbook_gives_the_same_rows_as_text(rows, write, load, tmp_path):
    frame = pd.DataFrame(rows[1:], columns=rows[0]).astype({"temp": float, "Größe": int})
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    assert load(tmp_path / "t.xlsx").reading.digest == load(write(rows)).reading.digest
    frame.reindex([0, -1, 1]).to_excel(tmp_path / "gap.xlsx", index=False)
    assert len(read_rows(tmp_path / "gap.xlsx", load(write(rows)).schema, DataSettings())) == 2


def test_a_workbook_with_two_tables_needs_the_sheet_named(rows, load, tmp_path):
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        frame.to_excel(book, sheet_name="all", index=False)
        frame[:20].to_excel(book, sheet_name="some", index=False)
    with pytest.raises(InputError, match=r"data\.sheet"):
        load(tmp_path / "t.xlsx")
    assert load(tmp_path / "t.xlsx", sheet="some").reading.rows == 20


def test_images_in_npz_become_rows(load, tmp_path):
    x = np.random.default_rng(0).integers(0, 256, (20, 2, 3), dtype=np.uint8)
    np.savez(tmp_path / "t.npz", x=x, y=np.arange(20) % 2)
    np.savez(tmp_path / "new.npz", x=x[:3])
    new = read_rows(tmp_path / "new.npz", load(tmp_path / "t.npz").schema, DataSettings())
    assert np.array_equal(new.values, x[:3].reshape(3, 6))
    assert new.targets.tolist() == [-1] * 3


def test_npz_is_read_without_pickle(load, tmp_path):
    np.savez(tmp_path / "t.npz", x=np.array([[{}]], dtype=object))
    with pytest.raises(InputError, match="Python objects"):
        load(tmp_path / "t.npz")


def test_another_code_page_can_be_named(write):
    path = write("вес,класс\n1,да\n2,нет\n", encoding="cp1251")
    assert read_table(path, DataSettings(encoding="cp1251")).columns == ("вес", "класс")


@pytest.mark.parametrize("name", ["µm", "°C", "größe", "€", "层", "año"])
def test_short_utf8_is_not_taken_for_windows_text(name, write):
    assert read_table(write(f"{name},y\n1,2\n3,4\n"), DataSettings()).columns == (name, "y")


@pytest.mark.parametrize("header", [range(12), [*range(1, 11), 10, 12], range(400, 640, 20), range(3)])
def test_a_header_of_numbers_is_never_taken_for_a_row(header, write, load):
    body = np.random.default_rng(0).integers(50, 99, (30, len(header)))
    body[:, -1] %= 2
    path = write([header, *body])
    with pytest.raises(InputError, match=r"line 1 .*data\.header"):
        load(path)
    dataset = load(path, header=True)
    assert dataset.reading.rows == 30
    for form in (path, write(body, "bare.csv")):
        assert np.array_equal(read_rows(form, dataset.schema, DataSettings(header=True)).values, body[:, :-1])


def test_a_table_of_words_is_told_from_its_header(write, load):
    body = [[["red", "blue"][i % 2], ["yes", "no", "no"][i % 3]] for i in range(20)]
    assert load(write([["colour", "ripe"], *body])).reading.rows == 20
    assert load(write(body)).reading.rows == 20


@pytest.mark.parametrize("mark", ",.")
def test_a_mark_that_may_be_thousands_needs_the_setting(mark, write, load):
    path = write([["x", "y"], [950, 0], *([f"1{mark}{100 + i}", i % 2] for i in range(20))], delimiter=";")
    with pytest.raises(InputError, match=r"line 3.*data\.decimal"):
        load(path)
    for decimal in ",.":
        settings = DataSettings(decimal=decimal)
        values = read_rows(path, load(path, decimal=decimal).schema, settings).values
        assert values[1, 0] == pytest.approx(1.1 if decimal == mark else 1100)


def test_one_typed_comma_does_not_rescale_a_column(write, load):
    path = write([["x", "z", "y"], ["1,5", 0.5, 0], *([f"1.{100 + i}", i / 4, i % 2] for i in range(20))])
    assert read_rows(path, load(path).schema, DataSettings()).values[:2, 0] == pytest.approx([1.5, 1.1])


def test_formatted_numbers_keep_their_values(write, load):
    cells = {"12%": 0.12, "$1,200.50": 1200.5, "(3.5)": -3.5, "\u22122": -2, "1e-3": 0.001, "4 €": 4, "1'000": 1000}
    path = write([["x", "y"], *([cell, i % 2] for i, cell in enumerate([*cells] * 2))])
    assert read_rows(path, load(path).schema, DataSettings()).values[:7, 0] == pytest.approx([*cells.values()])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("warm,1000,Oslo,café", 't.csv, line 8, column "temp": "warm" is not a number'),
        ("1_0,1000,Oslo,café", '"1_0" is not a number'),
        ("inf,1000,Oslo,café", 'line 8, column "temp": "inf" is not a finite number'),
        ("1e300,1000,Oslo,café", "beyond the limit"),
        ("1,1000,Oslo", "line 8 has 3 cells where other rows have 4"),
        ("1,5,1000,Oslo,café", "line 8 has 5 cells where other rows have 4"),
        ('1,1000,Oslo,"café', "line 8: a quote is never closed"),
    ],
)
def test_a_bad_row_is_named_by_its_line(line, message, write, load):
    good = [f"{i}.5,{i * i},Oslo,{'ab'[i % 2]}" for i in range(20)]
    with pytest.raises(InputError, match=message):
        load(write("\n".join(["temp,size,site,label", "", *good[:5], line, *good[5:]])))


def test_a_row_of_totals_is_refused(rows, write, load):
    with pytest.raises(InputError, match=r"line 42.*summary"):
        load(write([*(row[::-1] for row in rows), ["Total", "", 9, 9]]), target="label")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"\n \n", "is empty"),
        ("t.csv", b"a,b\n", "no rows"),
        ("t.csv", b"x\n1\n2\n", "only one column"),
        ("t.csv", np.random.default_rng(0).bytes(5001), "not a table"),
        ("t.xlsx", b"a,b\n1,2\n", "not a readable xlsx"),
        ("t.npz", b"a,b\n1,2\n", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_table_gets_one_message(name, content, message, load, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / name)


def test_a_missing_file_and_a_folder_are_told_apart(load, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        load(tmp_path / "none.csv")
    with pytest.raises(InputError, match="is a folder"):
        load(tmp_path)


@pytest.mark.parametrize("labels", [("✓", "✗"), (">50K", "≤50K")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_valid_utf8_is_always_utf8(labels, encoding, write, load):
    path = write([["x", "y"], *([i / 4, labels[i % 2]] for i in range(150))], encoding=encoding)
    assert load(path).schema.labels == labels


def test_an_unknown_code_page_is_refused():
    with pytest.raises(ValueError, match="not a known code page"):
        DataSettings(encoding="windows")


def test_a_trailing_delimiter_under_a_count_does_not_shift_the_names(write):
    path = write("id,x,y\n" + "".join(f"{i},{i}.5,a,\n" for i in range(1, 20)))
    assert read_table(path, DataSettings()).columns == ("id", "x", "y")


def test_a_row_of_dashes_under_the_header_is_refused_but_a_row_with_a_label_is_data(rows, write, load):
    with pytest.raises(InputError, match=r"line 2.*units"):
        load(write([rows[0], ["-", "-", "", "-"], *rows[1:]]))
    assert load(write([rows[0], ["-", "-", "", "café"], *rows[1:]])).reading.rows == 41


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("odd", ["7, 8 ,x", "", ",,", "# a note", '7,8,"x, y"', "7,8,x,", "7,8", "7,,"])
def test_a_long_file_is_read_in_bulk_exactly_as_it_is_line_by_line(odd, end, write, monkeypatch):
    lines = ["a,b,c", *(f"{k},{k % 7},é{k % 3}" for k in range(700))]
    path = write(end.join([*lines[:600], odd, *lines[600:], ""]), end=end)

    def read():
        try:
            return [column.to_dict() for column in read_table(path, DataSettings(), keep_empty=True).cells]
        except InputError as error:
            return str(error)

    in_bulk = read()
    monkeypatch.setattr("bitquorum.data.files.text._plain_rows", lambda *_: None)
    assert in_bulk == read()
