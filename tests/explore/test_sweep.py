import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pandas as pd
import pytest
from distributed import Client

from bitquorum.errors import InputError
from bitquorum.explore import jobs
from bitquorum.explore.sweep import pareto, parse_axes, sweep
from bitquorum.explore.workers import Workers
from bitquorum.flow import train
from bitquorum.settings import design_file
from tests.conftest import SMALL, SMALL_ARGUMENTS, trained_build

GRID = ["--vary", "seed=0,1,2,3,4,5", "--vary", "stream.length=16,32", *SMALL_ARGUMENTS]
HELD_AFTER_FOUR_POINTS = """
import threading
from bitquorum import cli, progress

finished = []

def say(text):
    if text.startswith("Finished"):
        finished.append(text)
    if len(finished) == 4:
        print("held", flush=True)
        threading.Event().wait()

progress.say = say
cli.main()
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finished(folder):
    return {path.parent.name: path.stat().st_mtime_ns for path in folder.glob("*/report.json")}


def results(text):
    return [(point["settings"], point["report"], point["pareto"]) for point in json.loads(text)["points"]]


def test_values_are_split_outside_brackets_and_bad_axes_are_refused():
    assert parse_axes(["network.hidden=[8],[8, 4]", "stream.source = lfsr, sobol,lfsr"]) == {
        "network.hidden": [[8], [8, 4]],
        "stream.source": ["lfsr", "sobol"],
    }
    many = ",".join(map(str, range(40)))
    for texts, message in (
        (["seed"], "like"),
        (["seeds=1"], "Did you mean"),
        ([f"seed={many}", f"stream.length={many}"], "1,600 points"),
    ):
        with pytest.raises(InputError, match=message):
            parse_axes(texts)


def test_the_front_is_what_nothing_beats():
    assert pareto([(1, 5), (2, 2), (3, 3), (2, 2), (5, 1), (1, 6)]) == [True, True, False, True, True, False]


def test_points_share_training_and_equal_separate_builds(wine_csv, tmp_path, monkeypatch):
    learned, learn = [], train.learn_from
    monkeypatch.setattr(train, "learn_from", lambda *arguments: learned.append(1) or learn(*arguments))
    axes = {"ensemble.members": [1, 2], "stream.length": [8, 16], "ensemble.combine": ["vote", "weighted"]}
    with ThreadPoolExecutor(1) as pool:
        points = sweep(design_file.load(str(wine_csv), SMALL)[1], axes, tmp_path, "none", Workers(pool, 1)).points
    assert (len(points), len(learned)) == (8, 2)
    assert (
        points[-1].build.trained.identity
        == trained_build(wine_csv, tmp_path / "alone", SMALL | points[-1].settings).trained.identity
    )


def test_a_failed_point_is_a_row_and_only_the_front_is_routed(cli, wine_csv, tmp_path):
    arguments = [
        *SMALL_ARGUMENTS,
        "--set",
        "ensemble.members=1",
        "--vary",
        "stream.length=16,2",
        "--vary",
        "fpga.clock_mhz=50,25",
    ]
    status, out, _ = cli("sweep", wine_csv, *arguments, "--synth", "front", "--json")
    points, table = json.loads(out)["points"], pd.read_csv(tmp_path / "build" / "wine-sweep" / "sweep.csv")
    assert status == 0
    assert [point["pareto"] for point in points] == table.pareto.tolist() == [True, False, False, False]
    assert ["resources" in point["report"] for point in points[:2]] == [True, False]
    assert table.luts[0] == points[0]["report"]["resources"]["luts"]
    assert "stream.length cannot be 2" in points[2]["failure"] == table.failure[2]
    assert cli("sweep", wine_csv, "--vary", "ensemble.members=0")[0] == 1


def test_a_killed_sweep_resumes_and_repeats_no_finished_point(cli, wine_csv, tmp_path):
    arguments = ["sweep", wine_csv, *GRID, "--out", "points", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-c", HELD_AFTER_FOUR_POINTS, *arguments], stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"held\n"
        child.kill()
        child.stdout.read()  # Ends only when the workers, which share the pipe, have gone too.
    before = finished(tmp_path / "points")
    status, _, err = cli(*arguments)
    assert (len(before), status, err.count("Finished")) == (4, 0, 8)
    assert before.items() < finished(tmp_path / "points").items()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(cli, wine_csv, tmp_path):
    expected = results(cli("sweep", wine_csv, *GRID, "--out", "local", "--json")[1])
    with ExitStack() as stack:

        def start(name, *arguments):
            (folder := tmp_path / name).mkdir()
            options = {
                "cwd": folder,
                "stdout": subprocess.PIPE,
                "stderr": stack.enter_context((folder / "log").open("w")),
            }
            child = stack.enter_context(
                subprocess.Popen([sys.executable, "-m", *map(str, arguments)], text=True, **options)
            )
            stack.callback(child.kill)
            return child

        loopback, contact = (
            ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
            tmp_path / "contact.json",
        )
        start("scheduler", "dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().strip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        options = [*loopback, "--nthreads", 1, "--no-nanny", "--local-directory", "."]
        victim, _ = (start(name, "dask", "worker", address, "--name", name, *options) for name in ("first", "second"))
        wait_for(lambda: all("Registered to" in (tmp_path / name / "log").read_text() for name in ("first", "second")))

        # A stopped worker is still given jobs, and the sweep cannot end while it holds one.
        victim.send_signal(signal.SIGSTOP)
        client = start(
            "client", "bitquorum", "sweep", wine_csv, *GRID, "--out", "points", "--scheduler", address, "--json"
        )
        with Client(address, set_as_default=False) as observer:
            wait_for(lambda: any(observer.processing(["first"]).values()))
        assert client.poll() is None
        victim.kill()
        assert results(client.communicate(timeout=180)[0]) == expected
    assert not [path for name in ("first", "second") for path in (tmp_path / name).rglob("ensemble.json")]


def test_a_worker_with_other_code_refuses_the_job():
    with pytest.raises(Exception, match="another version"):
        jobs.same_code("other", print)
