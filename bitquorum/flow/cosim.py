"""The co-simulation step."""

import shlex

from bitquorum import progress
from bitquorum.errors import CheckError
from bitquorum.flow.build import CORE, Build
from bitquorum.flow.verilog import core_on_disk
from bitquorum.sim import cosim as bench
from bitquorum.sim import simulators
from bitquorum.sim.runner import WAVES, Circuit, compiled
from bitquorum.sim.script import PORTS
from bitquorum.spec.report import Cosim
from bitquorum.synth import ecp5

_USUAL_SAMPLES = {"verilator": 1000, "icarus": 8}
_DETAILS = 10


def core_circuit(build: Build) -> Circuit:
    return Circuit(build.design.fpga.top, {CORE: core_on_disk(build)}, PORTS)


def _netlist_circuit(build: Build) -> Circuit:
    top = build.design.fpga.top
    with build.workspace("netlist.log") as (folder, log):
        (folder / CORE).write_bytes(core_on_disk(build))
        return Circuit(top, ecp5.simulation_netlist(folder, log, CORE, top), PORTS)


def cosim(
    build: Build,
    samples: int | None = None,
    simulator: simulators.Name | None = None,
    *,
    waves: bool = False,
    netlist: bool = False,
) -> Cosim:
    """Check `core.v`, or the netlist that Yosys makes of it, against the model. A mismatch raises `CheckError`."""
    codes, circuit, found = build.held_out.codes, core_circuit(build), simulators.simulator(simulator)
    samples = samples or min(len(codes) or 100, _USUAL_SAMPLES[found.name])
    done = build.report.cosim
    if (
        done
        and not (waves or done.mismatches)
        and (done.samples, done.simulator, done.netlist) == (samples, found.name, netlist)
    ):
        progress.say("Co-simulation: up to date")
        return done
    build.folder.claim([WAVES] * waves)
    inputs, circuit = build.core_inputs(), _netlist_circuit(build) if netlist else circuit
    with build.workspace("cosim.log") as (_, log), compiled(circuit, found, log, waves) as simulation:
        with progress.task(f"Co-simulating {samples} rows with {found.name} {found.version}"):
            outcome = bench.check(simulation, build.trained.ensemble, codes, samples)
        if waves:
            bench.play(simulation, build.trained.ensemble, outcome.excerpt, waves=True)
            build.folder.write({WAVES: (simulation.folder / WAVES).read_bytes()})
            progress.say(f"Waveform: {build.path / WAVES}")
    result = Cosim(
        inputs=inputs,
        samples=samples,
        answers=outcome.answers,
        mismatches=len(outcome.mismatches),
        simulator=found.name,
        netlist=netlist,
        details=tuple(outcome.mismatches[:_DETAILS]),
    )
    build.record(cosim=result)
    if result.mismatches:
        again = ["bitquorum", "cosim", str(build.path), "--waves", "--samples", str(samples)]
        again += ["--sim", found.name, *["--netlist"] * netlist]
        lines = [
            f"{'the netlist' if netlist else build.path / CORE} differs from the model in {result.mismatches} answers:"
        ]
        raise CheckError("\n  ".join([*lines, *result.details[:5], f"For a waveform: {shlex.join(again)}"]))
    return result
