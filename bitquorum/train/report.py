"""`report.json`. Each step fills in its parts, with a hash of the inputs that they hold for."""

import json
from typing import Any, Literal, TypeVar

from pydantic import Field

from bitquorum.data.reading import Reading
from bitquorum.errors import InputError
from bitquorum.fpga.results import Estimate, Power, Resources, Timing, Tools
from bitquorum.spec.record import Record

Part = TypeVar("Part", bound=Record)


def present(part: Part | None) -> Part:
    """Return a part of the report whose step has just run. It is absent only if a file was changed meanwhile."""
    if part is None:
        raise InputError("a file of the build was changed while this command was running. Run it again")
    return part


class Accuracy(Record):
    """How a classifier does, as shares of the held-out rows."""

    test: float
    members: tuple[float, ...]
    ideal: float
    review: float
    """The share that is flagged for review."""
    unflagged: float | None
    """The accuracy on the rows that are not flagged."""
    baseline: float | None = None
    """The accuracy of always answering the commonest class. Builds of format 1 lack this and the figures below."""
    balanced: float | None = None
    """The mean recall of the classes that occur."""
    recall: dict[str, float | None] = Field(default_factory=dict)
    """For each label, the share of its rows that get it. It is None if there is no such row."""
    precision: dict[str, float | None] = Field(default_factory=dict)
    """For each label, the share of its answers that are correct. It is None if there is no such answer."""
    beats_baseline: bool | None = None
    """Whether that beats a constant answer's beyond sampling error. It is None if the rows are too few to tell."""

    @property
    def value(self) -> float:
        """The headline figure."""
        return self.test

    def shortfall(self) -> str:
        """Say how the figures compare with a constant answer's, for a classifier that does not beat it."""
        classes = sum(share is not None for share in self.recall.values())
        return (
            f"its balanced accuracy is {self.balanced:.1%}, and any constant answer's is {1 / classes:.1%} "
            f"(accuracy {self.test:.1%} against {self.baseline:.1%}). The columns may not tell the classes apart. "
            "For a rare class, try --set train.class_weights=balanced"
        )


class Error(Record):
    """How a regression does on the held-out rows, in the user's units.

    With several `targets`, errors and widths here are shares of each one's spread, taken together.
    """

    rmse: float
    members: tuple[float, ...]
    ideal: float
    coverage: float | None
    """This and the width are None if there is no band."""
    mean_width: float | None
    baseline: float | None = None
    """The RMSE of always answering the mean. Builds of format 1 lack it."""
    beats_baseline: bool | None = None
    """Whether the RMSE beats a constant answer's beyond sampling error. It is None if the rows are too few."""
    targets: dict[str, "Error"] | None = None
    """Each target's own figures, if there are several."""

    @property
    def value(self) -> float:
        """The headline figure."""
        return self.rmse

    def shortfall(self) -> str:
        """Say how the figures compare with a constant answer's, for a regression that does not beat it."""
        return (
            f"its RMSE is {self.rmse:.4g}, and the mean's is {self.baseline:.4g}. The columns may not tell the target"
        )


def failure(quality: Accuracy | Error | None, rows: str = "held-out") -> str | None:
    """Say that an ensemble is no better than a constant answer, or return None if there is no sign of that."""
    if quality is None or quality.beats_baseline is not False:
        return None
    verdict = f"on the {rows} rows the ensemble is no better than a constant answer, beyond sampling error"
    return f"{verdict}: {quality.shortfall()}"


class Novelty(Record):
    """How often a core of spiking neurons calls a row novel."""

    setting: float
    flagged: float
    """The share of held-out rows."""


class Latency(Record):
    """The clocks from a row being accepted to its answer, and between answers. Means are over held-out rows."""

    mean_clocks: float
    max_clocks: int
    """The longest that any row can take, held out or not."""
    mean_interval_clocks: float
    mean_ticks: float


class EarlyStopping(Record):
    """What stopping early costs."""

    setting: float
    changed: float
    """The share of held-out rows whose answer differs from the full-length one."""
    lead: int | None


class Validation(Record):
    """The score on the rows set aside from training. Compare designs on these, so that held-out rows stay unseen."""

    rows: int
    score: float
    """The accuracy, or minus the RMSE."""
    loss: float
    """A finer measure for breaking ties: log loss of the mean scores, or the RMSE."""


class Candidate(Record):
    """One design that a search tried."""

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
    """The accuracy or the RMSE on the rows that are compared."""


class Conversion(Record):
    """How an ensemble compares with the imported model that it imitates."""

    stages: tuple[Stage, ...]
    agreement: float | None = None
    """The share of the rows on which the two give the same class, or the RMSE between them."""
    rows: Literal["held-out", "training", "validation"] = "held-out"
    """The rows that are compared. With none held out, they are all of those that the import was given."""
    validation: "Conversion | None" = None
    """With no held-out rows, this has the figures of just those training rows that set no weight of the ensemble."""
    labelled: bool = True
    """If this is false the rows had no labels, and every figure is measured against the model's own answers."""
    outputs: dict[str, str] = Field(default_factory=dict)
    """The class or the target that each of the model's outputs became."""
    layer_losses: tuple[float, ...] | None = None
    """Builds of format 1 have this and `worst_layer`: the loss when each layer alone was pruned and rounded."""
    worst_layer: int | None = None


class Update(Record):
    """Accuracies on the held-out rows of the data that `update` was given."""

    old: float
    """Of the weights that were there before."""
    new: float
    fresh: float | None
    """Of a design with the same settings, but new wiring and codes. It is None if these rows give none."""


class Training(Record):
    """The mark of the training step."""

    inputs: str
    """A hash of the rows, the settings and the code."""
    ensemble: str
    """The identity of the result."""
    notes: tuple[str, ...]


class Verilog(Record):
    """The mark of the step that wrote `core.v`, or a bus's slave."""

    inputs: str
    generator: str
    top: str


class Cosim(Record):
    """The last co-simulation."""

    inputs: str
    samples: int
    """The rows taken from the data. The bench adds extreme and tied rows, and repeats some under stalls and resets."""
    answers: int
    mismatches: int
    simulator: str
    netlist: bool
    details: tuple[str, ...]
    into: str | None = None
    """The build whose core these weights were loaded into, if it was not this one's."""


class Packed(Record):
    """nextpnr's count of LUTs without placing or routing."""

    inputs: str
    luts: int


class Synthesis(Record):
    """The mark of the step that routed the core."""

    inputs: str


class BoardReport(Record):
    """The routed design for one board, with its link."""

    inputs: str
    gateware: str
    """A hash of the platform's files and the tools."""
    resources: Resources
    timing: Timing | None
    tools: Tools
    baud: int
    bitstream: str | None


class BusSynthesis(Record):
    """The routed core behind one bus."""

    inputs: str
    resources: Resources
    added_luts: int
    """The LUTs beyond those of the core alone."""
    timing: Timing | None
    tools: Tools


class Report(Record):
    """The results of a build. A part is None until its step has run, and again once its inputs change."""

    name: str
    data: Reading | None = None
    training: Training | None = None
    accuracy: Accuracy | None = None
    error: Error | None = None
    novelty: Novelty | None = None
    validation: Validation | None = None
    conversion: Conversion | None = None
    budget: Budget | None = None
    update: Update | None = None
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
    power: Power | None = None
    boards: dict[str, BoardReport] | None = None
    bus_verilog: dict[str, Verilog] | None = None
    bus_cosim: dict[str, Cosim] | None = None
    bus_synthesis: dict[str, BusSynthesis] | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the report as JSON values, without the parts that are absent."""
        return self.model_dump(mode="json", exclude={name for name, part in self if part is None})

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False)

    @property
    def quality(self) -> Accuracy | Error | None:
        """The figures on held-out rows, whatever the task."""
        return self.accuracy or self.error

    @property
    def luts(self) -> int | None:
        """nextpnr's count, or failing that the estimate."""
        counted = self.resources or self.estimate
        return counted.luts if counted else None

    @property
    def microseconds(self) -> float | None:
        """The time between answers, at the routed clock rate."""
        return self.latency.mean_interval_clocks / self.timing.fmax_mhz if self.latency and self.timing else None
