"""The steps of a build: what each one depends on, and what it leaves behind.

A step marks its part of the report with a hash of its inputs. Its results are current for as long as the build still
has those inputs, and this module alone decides that.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from bitquorum.spec.digest import digest
from bitquorum.spec.report import Report
from bitquorum.spec.trained import Trained

DESIGN, ENSEMBLE, HELD_OUT, REPORT = "design.toml", "ensemble.json", "held_out.npz", "report.json"
CORE, CORE_JSON, PAGE, SYNTHESIS_LOG = "core.v", "core.json", "report.html", "synth.log"


@dataclass(frozen=True)
class Inputs:
    """All that a step can depend on. Each hash covers the one before it, and stored reports hold these very hashes."""

    trained: Trained
    core: bytes
    """This is `core.v` as it lies on disk, with any edits."""

    @cached_property
    def of_verilog(self) -> str:
        return digest(self.trained.identity, self.trained.design.fpga.top)

    @cached_property
    def of_core(self) -> str:
        return digest(self.of_verilog, self.core)

    @cached_property
    def of_routing(self) -> str:
        fpga = self.trained.design.fpga
        return digest(self.of_core, float(fpga.clock_mhz), fpga.seed)

    @cached_property
    def of_board(self) -> str:
        return digest(self.of_routing, self.trained.design.fpga.baud)


@dataclass(frozen=True)
class Outcome:
    """What one run of a step adds to the build."""

    parts: Mapping[str, object] = field(default_factory=dict)
    files: Mapping[str, bytes | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    """One step of a build."""

    title: str
    depends_on: Callable[[Inputs], str]
    mark: Callable[[Report], str | None]
    """This finds the hash that the step left in a report, if it has run."""
    parts: tuple[str, ...]
    """The parts of the report that the step fills."""
    files: tuple[str, ...] = ()

    def is_current(self, report: Report, inputs: Inputs) -> bool:
        """Say whether the report holds this step's results for these inputs."""
        return self.mark(report) == self.depends_on(inputs)

    def without(self, report: Report) -> Report:
        """Return the report without this step's results."""
        return report.replaced(**dict.fromkeys(self.parts))

    def files_of(self, report: Report) -> tuple[str, ...]:
        """Name the files that belong with the step's results in this report."""
        return self.files if self.mark(report) else ()


class BoardStep(Step):
    """The step that makes one board's bitstream. Its results are one entry of the report's `boards`."""

    def __init__(self, name: str) -> None:
        def mark(report: Report) -> str | None:
            return report.boards[name].inputs if report.boards and name in report.boards else None

        super().__init__(f"Synthesis for {name}", lambda inputs: inputs.of_board, mark, (name,), (f"{name}.bit",))

    def without(self, report: Report) -> Report:
        others = {name: board for name, board in (report.boards or {}).items() if name not in self.parts}
        return report.replaced(boards=others or None)

    def files_of(self, report: Report) -> tuple[str, ...]:
        """A design that missed timing has results but no bitstream."""
        made = {board.bitstream for board in (report.boards or {}).values()}
        return tuple(name for name in self.files if name in made)


TRAINING = Step(
    "Training",
    depends_on=lambda inputs: inputs.trained.identity,
    mark=lambda report: report.training.ensemble if report.training else None,
    parts=(
        "data", "training", "accuracy", "error", "validation", "conversion", "budget", "early_stop", "latency",
        "estimate",
    ),
    files=(ENSEMBLE, HELD_OUT, DESIGN, REPORT),
)  # fmt: skip
VERILOG = Step(
    "Verilog",
    depends_on=lambda inputs: inputs.of_verilog,
    mark=lambda report: report.verilog.inputs if report.verilog else None,
    parts=("verilog",),
    files=(CORE, CORE_JSON, "bench.v", "vectors.hex", "datasheet.md"),
)
COSIM = Step(
    "Co-simulation",
    depends_on=lambda inputs: inputs.of_core,
    mark=lambda report: report.cosim.inputs if report.cosim else None,
    parts=("cosim",),
)
PACKING = Step(
    "Packing",
    depends_on=lambda inputs: inputs.of_core,
    mark=lambda report: report.packed.inputs if report.packed else None,
    parts=("packed",),
)
SYNTHESIS = Step(
    "Synthesis",
    depends_on=lambda inputs: inputs.of_routing,
    mark=lambda report: report.synthesis.inputs if report.synthesis else None,
    parts=("synthesis", "resources", "timing", "tools"),
)


def _steps(report: Report) -> list[Step]:
    return [TRAINING, VERILOG, COSIM, PACKING, SYNTHESIS, *(BoardStep(name) for name in report.boards or ())]


def current(report: Report, inputs: Inputs) -> Report:
    """Return the report without the results of steps whose inputs have changed since they ran."""
    for step in _steps(report):
        if not step.is_current(report, inputs):
            report = step.without(report)
    return report


def stale_files(names: list[str], report: Report) -> list[str]:
    """Pick out the Verilog files and bitstreams that have no results in a current report."""
    wanted = {name for step in _steps(report) for name in step.files_of(report)}
    return [name for name in names if (name in VERILOG.files or name.endswith(".bit")) and name not in wanted]
