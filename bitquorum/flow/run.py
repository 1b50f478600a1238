"""All the steps that follow training."""

from contextlib import suppress

from bitquorum.errors import CheckError
from bitquorum.flow import cosim, synth, train, verilog
from bitquorum.flow.build import Build
from bitquorum.train.report import present


def all_steps(build: Build) -> None:
    """Write the core, route it and co-simulate it. A check that fails raises `CheckError`."""
    train.check_quality(build)
    synth.refuse_clear_misfit(build)
    verilog.write_verilog(build)
    with cosim.compiling_ahead(build), suppress(CheckError):
        synth.synth(build)
    cosim.cosim(build)
    synth.check(build, present(build.report.resources), build.report.timing)
