"""`report.json`. Each step fills in its parts, with a hash of the inputs that they hold for."""

import json
from typing import Any

from bitquorum.spec.data import Reading
from bitquorum.spec.record import Record

CHIP = "LFE5U-85F"
CHIP_LUTS = CHIP_FFS = 83_640


class Accuracy(Record):
    """Shares of held-out rows."""

    test: float
    members: tuple[float, ...]
    ideal: float
    review: float
    """Flagged for review."""
    unflagged: float | None
    """Right, among the rows that are not flagged."""


class Error(Record):
    """On held-out rows, in the user's units."""

    rmse: float
    members: tuple[float, ...]
    ideal: float
    coverage: float
    mean_width: float


class Latency(Record):
    mean_clocks: float
    max_clocks: int
    """Of any row, held out or not."""
    mean_interval_clocks: float
    mean_ticks: float


class EarlyStopping(Record):
    setting: float
    changed: float
    """Share of held-out rows whose answer differs from the full-length one."""
    lead: int | None


class Estimate(Record):
    luts: int
    blocks: dict[str, int]
    ffs: int


class Validation(Record):
    """On the rows set aside from training. Compare designs on these, so that held-out rows stay unseen."""

    rows: int
    score: float
    """Share right, or minus the RMSE."""
    loss: float
    """A finer measure for breaking ties: log loss of the mean scores, or the RMSE."""


class Candidate(Record):
    settings: dict[str, Any]
    estimated_luts: int
    clocks: int
    validation: Validation


class Budget(Record):
    """How a search within a budget chose this design."""

    max_luts: int
    max_clocks: int | None
    chosen: dict[str, Any]
    candidates: tuple[Candidate, ...]


class Stage(Record):
    """One step on the way from an imported network to the hardware."""

    name: str
    score: float
    """Share of held-out rows right, or the RMSE."""


class Conversion(Record):
    stages: tuple[Stage, ...]
    layer_losses: tuple[float, ...]
    """Accuracy lost, or RMSE gained, when each layer alone is pruned and rounded, before fine-tuning."""
    worst_layer: int


class Training(Record):
    inputs: str
    ensemble: str
    """Hash of the result."""
    notes: tuple[str, ...]


class Verilog(Record):
    inputs: str
    generator: str
    top: str


class Cosim(Record):
    inputs: str
    samples: int
    """Rows from the data. The bench adds extreme and tied rows, and repeats some under stalls and resets."""
    answers: int
    mismatches: int
    simulator: str
    netlist: bool
    details: tuple[str, ...]


class Resources(Record):
    luts: int
    ffs: int
    brams: int
    dsps: int
    fits: bool


class Hop(Record):
    """One cell of a timing path, with the wire that leads to it."""

    cell: str
    logic_ns: float
    routing_ns: float


class Timing(Record):
    fmax_mhz: float
    target_mhz: float
    met: bool
    critical_path: tuple[Hop, ...]


class Tools(Record):
    yosys: str
    nextpnr: str
    part: str
    seed: int


class Packed(Record):
    inputs: str
    luts: int


class Synthesis(Record):
    inputs: str


class BoardReport(Record):
    inputs: str
    gateware: str
    """Hash of the platform's files and the tools."""
    resources: Resources
    timing: Timing | None
    tools: Tools
    baud: int
    bitstream: str | None


class Report(Record):
    name: str
    data: Reading | None = None
    training: Training | None = None
    accuracy: Accuracy | None = None
    error: Error | None = None
    validation: Validation | None = None
    conversion: Conversion | None = None
    budget: Budget | None = None
    early_stop: EarlyStopping | None = None
    latency: Latency | None = None
    estimate: Estimate | None = None
    verilog: Verilog | None = None
    cosim: Cosim | None = None
    packed: Packed | None = None
    synthesis: Synthesis | None = None
    resources: Resources | None = None
    timing: Timing | None = None
    tools: Tools | None = None
    boards: dict[str, BoardReport] | None = None

    def to_dict(self) -> dict[str, Any]:
        """Without the parts that are absent."""
        return self.model_dump(mode="json", exclude={name for name, part in self if part is None})

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False)

    @property
    def luts(self) -> int | None:
        """nextpnr's count, or failing that the estimate."""
        counted = self.resources or self.estimate
        return counted.luts if counted else None

    @property
    def microseconds(self) -> float | None:
        """Between answers, at the routed clock rate."""
        return self.latency.mean_interval_clocks / self.timing.fmax_mhz if self.latency and self.timing else None
