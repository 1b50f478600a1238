import bz2
import gzip
import io
import lzma
import pickle
import sqlite3
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bitquorum.data.encoding import read_rows
from bitquorum.data.files.reader import read_table
from bitquorum.errors import InputError
from bitquorum.settings import limits
from bitquorum.settings.data import DataSettings


@pytest.fixture
def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0]).astype({"temp": float, "Größe": int})


@pytest.fixture
def save(tmp_path):
    def save(data, name="t.csv"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def json_lines(frame):
    return frame.to_json(orient="records", lines=True).encode()


def database(frame):
    connection = sqlite3.connect(":memory:")
    frame.to_sql("rows", connection)
    return connection.serialize()


READ = {
    "t.parquet": lambda frame: frame.to_parquet(),
    "indexed.parquet": lambda frame: frame.set_axis(frame.index.to_numpy() ** 2).to_parquet(),
    "named-index.parquet": lambda frame: frame.set_index("temp").to_parquet(),
    "nested.parquet": lambda frame: frame.assign(tags=[["a", "b"]] * len(frame)).to_parquet(),
    "parquet.csv": lambda frame: frame.astype({"site": "category"}).to_parquet(),
    "workbook.csv": lambda frame: written(lambda file: frame.to_excel(file, index=False)),
    "t.jsonl": json_lines,
    "json-lines.csv": lambda frame: b"\xef\xbb\xbf\n" + json_lines(frame).replace(b"\n", b"\r\n\r\n"),
    "t.jsonl.gz": lambda frame: gzip.compress(json_lines(frame)),
    "t.tsv.gz": lambda frame: gzip.compress(frame.to_csv(index=False, sep="\t").encode("utf-16")),
    "unmarked-utf-16.csv": lambda frame: frame.to_csv(index=False).encode("utf-16-le"),
} | dict.fromkeys(
    ["t.data", "t.txt", "t.tra", "t.tes", "t.trn", "t.tst", "t.dat", "t"], lambda f: f.to_csv(index=False).encode()
)


@pytest.mark.parametrize("name", READ)
def test_every_format_gives_the_same_rows_whatever_the_file_is_called(name, frame, rows, save, write, load):
    clean, path = load(write(rows, "clean.csv")), save(READ[name](frame), name)
    assert load(path).reading.digest == clean.reading.digest
    assert read_rows(path, clean.schema, DataSettings()).values[:, 0] == pytest.approx(frame["temp"])


@pytest.mark.parametrize("name", ["t.data", "t.parquet", "t.jsonl.gz"])
def test_a_dash_reads_standard_input(name, frame, rows, write, load, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(READ[name](frame))))
    dataset = load("-")
    assert dataset.reading.digest == load(write(rows)).reading.digest
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"")))
    with pytest.raises(InputError, match="standard input is empty"):
        read_rows(Path("-"), dataset.schema, DataSettings())


REFUSED = [
    ("ARFF", lambda frame: b"% A note\n\n@RELATION r\n@attribute a numeric\n@data\n1\n"),
    ("ARFF", lambda frame: gzip.compress(b"@relation r\n@data\n1\n")),
    ("xls or", lambda frame: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)),
    ("ods", lambda frame: b"PK\x03\x04" + bytes(26) + b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet"),
    ("HDF5", lambda frame: b"\x89HDF\r\n\x1a\n" + bytes(600)),
    ("pickle", pickle.dumps),
    ("pickle", lambda frame: pickle.dumps([[1, 2]], protocol=0)),
    ("zip", lambda frame: zipped({"t.csv": frame.to_csv()})),
    ("SQLite", database),
    ("JSON array", lambda frame: frame.to_json(orient="records", indent=2).encode()),
    ("JSON array", lambda frame: frame.to_json(orient="values").encode()),
    ("JSON", lambda frame: frame.to_json(indent=2).encode()),
    ("JSON", lambda frame: frame.to_json().encode()),
    ("HTML", lambda frame: frame.to_html().encode()),
    ("XML", lambda frame: frame.to_xml(parser="etree").encode()),
    ("PDF", lambda frame: b"%PDF-1.7\n1 0 obj\n"),
    ("Feather", lambda frame: written(frame.to_feather)),
    ("npy", lambda frame: written(lambda file: np.save(file, np.eye(3)))),
    ("bz2", lambda frame: bz2.compress(frame.to_csv().encode())),
    ("xz", lambda frame: lzma.compress(frame.to_csv().encode())),
]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize(("kind", "make"), REFUSED)
def test_another_format_is_refused_by_its_name(kind, make, name, frame, save, load):
    with pytest.raises(InputError, match=kind):
        load(save(make(frame), name))


@pytest.mark.parametrize("header", ["<OPEN>,<CLOSE>", "[mm],[kind]", "PK,PAR1", "PAR1,y", "% fat,y"])
def test_a_header_that_resembles_another_format_is_read(header, write, load):
    dataset = load(write(header + "\n" + "".join(f"{i}.5,{i % 2}\n" for i in range(20))))
    assert dataset.schema.columns == tuple(header.split(","))


def test_a_broken_json_line_is_named(frame, save, load):
    with pytest.raises(InputError, match="line 41 is not one whole JSON object"):
        load(save(json_lines(frame) + b'{"temp": '))


@pytest.mark.parametrize("name", ["t.parquet", "t.tsv.gz", "workbook.csv"])
def test_a_file_that_was_cut_short_gets_one_message(name, frame, save, load):
    with pytest.raises(InputError, match=r"damaged|cannot be read"):
        load(save(READ[name](frame)[:-30], name))


def test_an_array_that_claims_more_than_it_holds_is_refused(save, load):
    shape = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 784)}
    header = written(lambda file: np.lib.format.write_array_header_1_0(file, shape))
    with pytest.raises(InputError, match="damaged"):
        load(save(zipped({"x.npy": header + bytes(80)}), "t.npz"))


def test_a_stray_cell_in_a_sheet_is_named(rows, load, tmp_path):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["Z5000"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="stray cell Z5000"):
        load(tmp_path / "t.xlsx")


def repeated_text():
    column = pa.DictionaryArray.from_arrays(np.zeros(10_000, dtype=np.int32), ["x" * 100_000])
    return written(lambda file: pq.write_table(pa.table({"note": column}), file, store_schema=False))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"a,b\n" + b"1," * 2_500_000, "bytes in one line"),
        (lambda: gzip.compress(bytes(5_000_000)), "bytes in one line"),
        (lambda: gzip.compress(b"1\n" * 1_000_000) * 11, "10,000,000 rows"),
        (lambda: (b"1," * 50_000 + b"1\n") * 3, "20,000 columns"),
        (lambda: b"".join(b'{"k%d": 1}\n' % i for i in range(50_000)), "200,000,000 cells"),
        (lambda: written(lambda file: np.savez(file, x=np.zeros((2, 50_000)))), "20,000 columns"),
        (lambda: zipped({"xl/workbook.xml": " " * 5_000_000}), "100 times its size"),
        (repeated_text, "once unpacked"),
    ],
)
def test_a_table_beyond_a_limit_is_refused(make, message, save, load):
    with pytest.raises(InputError, match=message):
        load(save(make()))


@pytest.mark.parametrize(
    "make",
    [
        lambda x: gzip.compress(pd.DataFrame(x).to_csv().encode()),
        lambda x: written(lambda file: np.savez_compressed(file, x=x)),
        lambda x: pd.DataFrame(x).rename(columns=str).to_parquet(),
    ],
)
def test_a_packed_file_is_measured_by_what_it_unpacks_to(make, save, load, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.UNPACKED_BYTES._replace(most=100_000))
    with pytest.raises(InputError, match="100,000 bytes once unpacked"):
        load(save(make(np.zeros((10_000, 4)))))


def test_a_setting_for_another_form_of_file_is_refused(tmp_path):
    frame = pd.DataFrame({"a": range(9), "b": range(9)})
    frame.to_csv(tmp_path / "t.csv")
    frame.to_parquet(tmp_path / "t.parquet")
    for file, key, value in [("t.csv", "sheet", "Data"), ("t.parquet", "delimiter", ";")]:
        with pytest.raises(InputError, match=rf"data\.{key} has no effect on {file}"):
            read_table(tmp_path / file, DataSettings(**{key: value}))
