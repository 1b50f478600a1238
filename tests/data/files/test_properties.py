import csv
import gzip
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bitquorum.data.dataset import load_dataset, make_dataset
from bitquorum.data.encoding import read_rows
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
WORDS = ["café", "New York", "a, b", "x;y", 'say "hi"', "p|q", "µm", "€uro", "it's"]
PIECES = [*(bytes([byte]) for byte in b',;\t |"\n\r.-%()[]{}:e019a\0\xff'), b"\n1,2", b"\n3,a", b"NA", b"1.234", b"inf"]


@st.composite
def frames(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    count, words = draw(st.integers(12, 30)), st.lists(st.sampled_from(WORDS), min_size=2, max_size=3, unique=True)
    columns = {"size": (rng.normal(size=count) * 10 ** draw(st.integers(0, 4))).round(2)}
    for index, kind in enumerate(draw(st.lists(st.sampled_from(["whole", "gaps", "words"]), max_size=3))):
        values = np.resize(draw(words), count) if kind == "words" else rng.integers(-50, 5000, count)
        columns[f"{kind} {index}"] = np.where(np.arange(count) % 5 == 3, np.nan, values) if kind == "gaps" else values
    return pd.DataFrame(columns | {"label": np.resize(draw(words), count)})


@st.composite
def files(draw, frame):
    def pick(*options):
        return draw(st.sampled_from(options))

    match pick("text", "text", "text", "text", "jsonl", "parquet", "xlsx"):
        case "parquet":
            return frame.to_parquet()
        case "xlsx":
            frame.to_excel(file := io.BytesIO(), index=False, startrow=pick(0, 2), startcol=pick(0, 1))
            return file.getvalue()
        case "jsonl":
            text = frame.to_json(orient="records", lines=True, force_ascii=pick(True, False))
        case _:
            delimiter, end = pick(*",;\t| "), pick("\n", "\r\n", "\r")
            # Without a header, a delimiter inside a cell of every row cannot be told from the real one.
            ambiguous = bool(set(frame.to_csv(sep="\t")) & set(",;|"))
            text = pick("", end, "Survey" + end * 2) + frame.to_csv(
                index=False,
                header=pick(True, ambiguous),
                sep=delimiter,
                decimal=pick(".", ","),
                na_rep=pick("NA", "?", "NaN" if delimiter == " " else ""),
                quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
                lineterminator=end,
            )
    data = text.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return gzip.compress(data) if pick(False, True) else data


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table"


@seeded
@given(frames(), st.data())
def test_a_table_reads_back_the_same_from_any_form(path, frame, data):
    path.write_bytes(data.draw(files(frame)))
    expected = make_dataset(table_from_arrays(frame), DataSettings(), 0)
    dataset = load_dataset(DataSettings(path=str(path)), 0)
    assert dataset.reading.digest == expected.reading.digest
    assert np.array_equal(dataset.train.words, expected.train.words)
    assert read_rows(path, expected.schema, DataSettings()).values[:, 0] == pytest.approx(frame["size"])


@seeded
@given(frames(), st.data(), st.binary(max_size=200) | st.lists(st.sampled_from(PIECES), max_size=60).map(b"".join))
def test_any_bytes_give_a_table_or_an_input_error(path, frame, data, noise):
    schema = make_dataset(table_from_arrays(frame), DataSettings(), 0).schema
    sound = data.draw(files(frame))
    place = data.draw(st.integers(0, 1000)) * len(sound) // 1000
    for content in (noise, sound[:place], sound[:place] + noise[:8] + sound[place + 1 :]):
        path.write_bytes(content)
        with suppress(InputError):
            assert len(load_dataset(DataSettings(path=str(path)), 0).train) > 0
        with suppress(InputError):
            assert read_rows(path, schema, DataSettings()).words.shape[1] == len(schema.inputs)
