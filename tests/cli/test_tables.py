"""From an untidy file to the outputs. `tests/data` has the reader's own cases."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from tests.conftest import SMALL_ARGUMENTS

LABELS = ['crème, "brûlée"', "=1+1", "<b>*/ `x` |"]
FORMS = {
    "semicolons and decimal commas in Windows text": lambda t: t.to_csv(
        index=False, sep=";", decimal=",", lineterminator="\r\n"
    ).encode("cp1252"),
    "tabs in UTF-16": lambda t: t.to_csv(index=False, sep="\t", na_rep="NA").encode("utf-16"),
    "a mark, a title and empty rows": lambda t: ("Cellar log\n\n" + t.to_csv(index=False, na_rep="?") + "\n\n").encode(
        "utf-8-sig"
    ),
    "row numbers and other case": lambda t: t.rename(columns=lambda name: f" {name.upper()} ").to_csv().encode(),
    "no header": lambda t: t.to_csv(index=False, header=False).encode(),
}


@pytest.fixture
def rows(wine_csv):
    table = pd.read_csv(wine_csv)[["alcohol", "flavanoids", "hue", "grape"]]
    table.insert(0, "cellar", np.resize(["north", "south"], len(table)))
    table.loc[7, "hue"] = np.nan
    return table.replace({"grape": dict(zip(["barolo", "grignolino", "barbera"], LABELS, strict=True))})


def predictions(cli, name):
    assert cli("train", name, "--out", f"{name}.build", *SMALL_ARGUMENTS)[0] == 0
    return cli("predict", f"{name}.build", name)[1]


def test_every_form_of_a_table_gives_the_same_predictions(cli, rows, tmp_path):
    rows.to_csv("clean.csv", index=False)
    rows.to_excel("book.xlsx", index=False)
    expected = predictions(cli, "clean.csv")
    assert predictions(cli, "book.xlsx") == expected
    for name, save in FORMS.items():
        (tmp_path / "form.csv").write_bytes(save(rows))
        assert predictions(cli, "form.csv") == expected, name
        assert cli("predict", "clean.csv.build", "form.csv")[1] == expected, name


def test_labels_stay_text_in_every_output(cli, rows, tmp_path):
    rows.to_csv("clean.csv", index=False)
    printed = {row["prediction"] for row in csv.DictReader(io.StringIO(predictions(cli, "clean.csv")))}
    assert printed == {LABELS[0], "'=1+1", LABELS[2]}
    document = json.loads(cli("predict", "clean.csv.build", "clean.csv", "--json")[1])
    assert {row["prediction"] for row in document["predictions"]} == set(LABELS)
    summary = cli("verilog", "clean.csv.build")[1]
    assert "hue: 1 missing cell given the median" in summary

    folder = tmp_path / "clean.csv.build"
    core = json.loads((folder / "core.json").read_text(encoding="utf-8"))
    assert set(core["labels"]) == set(LABELS)
    assert [(each.get("category"), each["fill"] in (0, 1)) for each in core["inputs"][:2]] == [
        ("north", True),
        ("south", True),
    ]
    assert "?" in core["missing"]
    assert r"\<b\>\*/ \`x\` \|" in (folder / "datasheet.md").read_text(encoding="utf-8")
    assert not any(
        label in (folder / name).read_text(encoding="utf-8") for label in LABELS for name in ("core.v", "bench.v")
    )


@pytest.mark.parametrize("setting", [[], ["--set", "data.decimal=,"]], ids=["shown by the file", "given"])
def test_predict_remembers_the_decimal_mark_of_training(setting, cli, tmp_path):
    mass = np.random.default_rng(0).uniform(0, 9000, 200).round(1)
    table = pd.DataFrame({"mass": mass, "size": np.where(mass > 2000, "heavy", "light")})
    table.to_csv("rows.csv", sep=";", decimal=",", index=False)
    assert cli("train", "rows.csv", *SMALL_ARGUMENTS, *setting)[0] == 0
    (tmp_path / "new.csv").write_text("mass\n4.500\n")
    assert cli("predict", "build/rows", "new.csv")[1].splitlines()[1].startswith("heavy")
    assert cli("predict", "build/rows", "new.csv", "--set", "data.decimal=.")[1].splitlines()[1].startswith("light")


def test_a_pipe_and_a_gzip_file_give_the_same_as_a_plain_file(cli, rows, tmp_path, monkeypatch):
    def piped(*arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((tmp_path / "clean.csv").read_bytes())))
        return cli(*arguments)

    for name in ("clean.csv", "packed.csv.gz"):
        rows.to_csv(name, index=False)
    expected = predictions(cli, "clean.csv")
    assert piped("train", "-", *SMALL_ARGUMENTS)[0] == cli("train", "packed.csv.gz", *SMALL_ARGUMENTS)[0] == 0
    assert piped("predict", "build/stdin", "-")[1] == cli("predict", "build/packed", "packed.csv.gz")[1] == expected
    points = json.loads(piped("sweep", "-", *SMALL_ARGUMENTS, "--vary", "seed=0,1", "--jobs", 1, "--json")[1])["points"]
    assert [point["failure"] for point in points] == [None, None]
