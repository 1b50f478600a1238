import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bitquorum.explore import budget
from bitquorum.explore.budget import Selection
from bitquorum.explore.workers import Workers
from bitquorum.fpga.families import DEVICES
from bitquorum.settings import design_file
from bitquorum.train import fit, shapes
from tests.conftest import SMALL

SETTINGS = [
    part
    for key in ("network.fan_in", "network.lanes", "data.bits", "train.steps", "train.input_noise")
    for part in ("--set", f"{key}={SMALL[key]}")
]


def test_the_best_validated_design_within_the_budget_is_routed(cli, wine_csv):
    status, out, _ = cli(
        "run", wine_csv, *SETTINGS, "--set", "data.encode=host", "--max-luts", 750, "--max-clocks", 60, "--json"
    )
    report = json.loads(out)
    assert status == 0
    assert report["resources"]["cells"] <= 750
    assert report["latency"]["max_clocks"] <= 60
    assert report["accuracy"]["test"] > 0.85
    within = [
        each for each in report["budget"]["candidates"] if each["estimated_cells"] <= 750 and each["clocks"] <= 60
    ]
    assert len(within) > 1
    (chosen,) = (each for each in within if each["settings"] == report["budget"]["chosen"])
    assert chosen["validation"]["score"] == max(each["validation"]["score"] for each in within)


def test_the_rows_that_choose_neither_train_a_candidate_nor_calibrate_the_result(wine_csv, tmp_path, monkeypatch):
    splits, scored, split, score = [], [], fit.split, Selection.score
    monkeypatch.setattr(budget, "packed", lambda build: build.report.estimate)
    monkeypatch.setattr(fit, "split", lambda *arguments: splits.append(split(*arguments)) or splits[-1])
    monkeypatch.setattr(Selection, "score", lambda self, trained: scored.append(self.rows) or score(self, trained))
    fixed = {key: value for key, value in SMALL.items() if key != "ensemble.members"} | {"train.steps": 20}
    with ThreadPoolExecutor(1) as pool:
        design = design_file.load(str(wine_csv), fixed)[1]
        _, found = budget.within_budget(design, 5000, None, fixed, tmp_path, Workers(pool, 1))

    def as_set(rows):
        return set(map(tuple, rows.values.tolist()))

    choosing, (*candidates, result) = as_set(scored[0]), splits
    assert {each.validation.rows for each in found.candidates} == {len(choosing)}
    assert [len(as_set(each.whole()) & choosing) for each in candidates] == [0] * 4
    assert choosing < as_set(result.fitting)


def test_a_budget_tries_both_kinds_of_neuron_and_several_lengths(wine_csv, tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "packed", lambda build: build.report.estimate)
    fixed = {"train.steps": 200, "train.input_noise": 0.3, "ensemble.members": 1}
    design = design_file.load(str(wine_csv), fixed | {"network.hidden": [40], "network.state_bits": 3})[1]
    with ThreadPoolExecutor(1) as pool:
        chosen, found = budget.within_budget(design, 200, 30, fixed, tmp_path, Workers(pool, 1))
    kinds = {
        (each.settings.get("network.neuron", "lanes"), each.settings.get("stream.length")) for each in found.candidates
    }
    assert {("lanes", None), ("table", 1), ("table", 8)} <= kinds
    assert (chosen.network.neuron, chosen.network.state_bits) == ("table", None)


def test_a_budget_that_nothing_meets_is_status_1(cli, wine_csv):
    status, _, err = cli("run", wine_csv, *SETTINGS, "--set", "ensemble.members=2", "--max-luts", 20)
    assert status == 1
    assert "Raise the budget" in err


def test_a_design_that_clearly_cannot_fit_is_refused_before_synthesis(cli, wine_csv, tmp_path, monkeypatch):
    assert cli("train", wine_csv, *SETTINGS)[0] == 0
    monkeypatch.setitem(DEVICES, "85k", replace(DEVICES["85k"], luts=1000))
    status, out, err = cli("run", wine_csv, *SETTINGS, "--json")
    assert status == 1
    assert f"an estimated {json.loads(out)['estimate']['luts']:,} LUTs" in err
    assert "Lower ensemble.members" in err
    assert not (tmp_path / "build" / "wine" / "synth.log").exists()


def test_open_settings_are_tried_once_for_all_the_numbers_of_members(wine_csv, tmp_path, monkeypatch):
    trials, choose = [], shapes.choose_network
    monkeypatch.setattr(budget, "packed", lambda build: build.report.estimate)
    monkeypatch.setattr(
        shapes, "choose_network", lambda design, *rest: trials.append(design.network.hidden) or choose(design, *rest)
    )
    fixed = {"train.steps": 100, "network.neuron": "lanes", "stream.length": 32}
    with ThreadPoolExecutor(1) as pool:
        design = design_file.load(str(wine_csv), fixed)[1]
        _, found = budget.within_budget(design, 2000, None, fixed, tmp_path, Workers(pool, 1))
    assert {each.settings["ensemble.members"] for each in found.candidates} == {1, 2, 3, 5}
    assert trials.count(None) == 1
