import asyncio

import pytest

from bitquorum.errors import ToolError
from bitquorum.sim import runner, simulators


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """An empty PATH and cache, and no way to download. Returns a function that puts a fake program on PATH."""

    async def no_network(name):
        raise RuntimeError("no route to the channel")

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("bitquorum.process.cache", lambda: tmp_path)
    monkeypatch.setattr(simulators, "_download", no_network)

    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "verilated.mk").write_text("AR = ar\nCXX = its-own-c++\n")

    def install(program, banner="", shell="/bin/sh"):
        (tmp_path / program).write_text(f"#!{shell}\n[ $1 = --getenv ] && echo '{tmp_path}' || echo '{banner}'\n")
        (tmp_path / program).chmod(0o755)

    return install


@pytest.mark.parametrize("missing", ["make", "its-own-c++", "verilator"])
def test_a_new_enough_verilator_on_path_is_used_only_if_it_can_run_and_compile(missing, bare_machine, tmp_path):
    for program in ("make", "its-own-c++", "verilator"):
        bare_machine(program, "Verilator 5.036 2025-04-27")
    assert simulators.simulator(None) == simulators.Simulator("verilator", "5.036", None)
    if missing == "verilator":
        bare_machine("verilator", shell=tmp_path / "no-perl")
    else:
        (tmp_path / missing).unlink()
    assert simulators.find("verilator") is None


def test_an_old_verilator_gives_way_to_icarus_unless_it_was_asked_for(bare_machine):
    bare_machine("verilator", "Verilator 5.006 2023-01-22")
    bare_machine("iverilog", "Icarus Verilog version 11.0 (stable)")
    assert simulators.simulator(None).name == "icarus"
    with pytest.raises(ToolError, match=r"no route.*Install Verilator 5\.036"):
        simulators.simulator("verilator")


def test_a_simulator_installs_inside_a_running_event_loop(bare_machine, monkeypatch):
    async def download(name):
        bare_machine("iverilog", "Icarus Verilog version 12.0 (stable)")

    async def notebook_cell():
        return simulators.simulator("icarus")

    monkeypatch.setattr(simulators, "_download", download)
    assert asyncio.run(notebook_cell()).version == "12.0"


def test_with_neither_the_package_is_named(bare_machine):
    with pytest.raises(ToolError, match="the package iverilog"):
        simulators.simulator(None)


def test_a_cache_or_temporary_folder_with_a_space_is_not_given_to_the_simulators(tmp_path, monkeypatch):
    icarus = simulators.simulator("icarus")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "my temp"))
    (tmp_path / "my temp").mkdir()
    with runner.compiled(runner.Circuit("empty", {"empty.v": b"module empty; endmodule"}, ()), icarus) as simulation:
        assert " " not in str(simulation.folder)
    assert " " not in str(simulators.cache())
    assert simulators.cache().stat().st_mode & 0o777 == 0o700
