"""The co-simulation step."""

import shlex

from bitquorum import progress
from bitquorum.errors import CheckError
from bitquorum.flow.build import Build
from bitquorum.flow.steps import CORE, COSIM, Inputs, Outcome
from bitquorum.flow.verilog import core_on_disk
from bitquorum.sim import cosim as bench
from bitquorum.sim import simulators
from bitquorum.sim.runner import WAVES, Circuit, compiled
from bitquorum.sim.script import PORTS, PROBE
from bitquorum.spec.report import Cosim, Report, present
from bitquorum.synth import ecp5

_USUAL_SAMPLES = {"verilator": 1000, "icarus": 8}
_DETAILS = 10


def _netlist(build: Build, core: bytes) -> dict[str, bytes]:
    with build.workspace("netlist.log") as (folder, log):
        (folder / CORE).write_bytes(core)
        return ecp5.simulation_netlist(
            folder, log, CORE, build.design.fpga.top, ecp5.Options.of(build.trained.ensemble)
        )


def _mismatch(build: Build, result: Cosim) -> CheckError:
    again = ["bitquorum", "cosim", str(build.path), "--waves", "--samples", str(result.samples)]
    again += ["--sim", result.simulator]
    if result.netlist:
        again.append("--netlist")
    checked = "the netlist" if result.netlist else build.path / CORE
    heading = f"{checked} differs from the model in {result.mismatches} answers:"
    return CheckError("\n  ".join([heading, *result.details[:5], f"For a waveform: {shlex.join(again)}"]))


def cosim(
    build: Build,
    samples: int | None = None,
    simulator: simulators.Name | None = None,
    *,
    waves: bool = False,
    netlist: bool = False,
) -> Cosim:
    """Check `core.v`, or the netlist that Yosys makes of it, against the model. A mismatch raises `CheckError`."""
    with build.locked():
        codes, ensemble, found = build.held_out.codes, build.trained.ensemble, simulators.simulator(simulator)
    count = samples or min(len(codes) or 100, _USUAL_SAMPLES[found.name])

    def make(inputs: Inputs) -> Outcome:
        sources = _netlist(build, inputs.core) if netlist else {CORE: inputs.core}
        circuit = Circuit(build.design.fpga.top, sources, (*PORTS, *PROBE))
        files = {}
        with build.workspace("cosim.log") as (_, log), compiled(circuit, found, log, waves) as simulation:
            with progress.task(f"Co-simulating {count} rows with {found.name} {found.version}"):
                outcome = bench.check(simulation, ensemble, codes, count, has_probe=not netlist)
            if waves:
                bench.play(simulation, ensemble, outcome.excerpt, waves=True)
                files[WAVES] = (simulation.folder / WAVES).read_bytes()
                progress.say(f"Waveform: {build.path / WAVES}")
        result = Cosim(
            inputs=inputs.of_core,
            samples=count,
            answers=outcome.answers,
            mismatches=len(outcome.mismatches),
            simulator=found.name,
            netlist=netlist,
            details=tuple(outcome.mismatches[:_DETAILS]),
        )
        return Outcome({"cosim": result}, files)

    def will_do(report: Report) -> bool:
        done = present(report.cosim)
        is_the_same_check = (done.samples, done.simulator, done.netlist) == (count, found.name, netlist)
        return is_the_same_check and not done.mismatches and not waves

    with build.locked():
        build.folder.claim([WAVES] if waves else [])
        core_on_disk(build)
        result = present(build.run(COSIM, make, will_do).cosim)
    if result.mismatches:
        raise _mismatch(build, result)
    return result
