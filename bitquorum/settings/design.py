"""A design: every setting, with its limits. A setting that is None is chosen from the data."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from bitquorum.record import Record
from bitquorum.settings import limits
from bitquorum.settings.data import DataSettings
from bitquorum.settings.names import check_module_name
from bitquorum.settings.network import NETWORKS, NetworkSettings
from bitquorum.settings.signal import SignalSettings

Ecp5Part = Literal["85k", "45k", "25k", "12k"]
PartName = Literal[Ecp5Part, "up5k", "hx8k", "gw1nr-9"]
"""The parts of all the families in `fpga.families`."""
DEFAULT_PART: PartName = "85k"


def usual_clock_mhz(part: str) -> float:
    """Return the default clock of a part. The UP5K trades speed for power."""
    return 48 if part == "up5k" else 100


class EnsembleSettings(Record):
    """The members, and how their answers are combined."""

    members: int = Field(5, ge=1, le=limits.MEMBERS, description="Networks side by side in hardware.")
    passes: int = Field(1, ge=1, le=limits.PASSES, description="Runs one after another on the same hardware.")
    combine: Literal["vote", "average", "weighted"] | None = Field(
        None, description='For classes: "vote" (the default), "average" or "weighted".'
    )
    bootstrap: float = Field(
        0.0, ge=0, le=1, description="Share of the training rows each member draws. 0 gives each all of them."
    )
    replace: bool = Field(True, description="Whether a member may draw a row more than once.")
    review_below: float | None = Field(
        None,
        ge=0,
        le=1,
        description="For classes: flag an answer whose agreement is below this. "
        "Default: 0.7, or less where that would flag more than review_share.",
    )
    review_share: float | None = Field(
        None,
        ge=0,
        le=0.5,
        description="Flag this share of ordinary rows: those with the least agreement and the smallest lead or, for "
        "neurons that learn without labels, the poorest match. Default: 0.05.",
    )
    review_range: float | None = Field(
        None,
        ge=0,
        le=limits.LANES,
        description="Also flag one whose winning class's scores per tick span more than this. Default: off.",
    )
    recall: Annotated[dict[str, Annotated[float, Field(gt=0, lt=1)]], Field(min_length=1, max_length=1)] | None = Field(
        None, description="One label, and the share of its rows that the core should catch, as in {fault = 0.9}."
    )
    scores: bool | None = Field(
        None, description="Whether each answer holds every vote's scores. Default: yes, unless stream.length is 1."
    )
    coverage: float = Field(0.8, gt=0, lt=1, description="For regression: share of rows that the band should hold.")


class StreamSettings(Record):
    """The bit streams."""

    length: int | None = Field(None, ge=1, le=limits.LENGTH, description="Ticks per pass.")
    source: Literal["lfsr", "sobol"] | None = Field(None, description='"lfsr", or "sobol" for less noise.')
    seeds: int = Field(16, ge=1, le=256, description="For lanes: sets of source seeds that each member tries.")
    early_stop: float = Field(
        0.0, ge=0, le=0.5, description="Expected share of answers that differ from the full-length one. 0 is off."
    )


class TrainSettings(Record):
    """How the members learn."""

    steps: int | None = Field(
        None,
        ge=0,
        le=1_000_000,
        description="Steps of 64 rows each. With 0, neurons that learn without labels keep their random weights.",
    )
    input_noise: float | None = Field(
        None, ge=0, le=2, description="Noise added to the inputs, as a share of each one's spread."
    )
    margin: float | None = Field(
        None,
        ge=0.25,
        le=4,
        description="For lanes: how far apart training pushes the classes' scores.",
    )
    class_weights: Literal["balanced"] | dict[str, Annotated[float, Field(gt=0, le=1e6)]] | None = Field(
        None,
        description='How much each class\'s rows count: "balanced", or a table such as {fault = 10}. Default: alike.',
    )
    validation: float | None = Field(
        None, gt=0, le=0.5, description="Share of the training rows set aside for calibration."
    )
    teacher: bool | None = Field(
        None,
        description="For one layer of tables and one tick: whether they also learn a teacher's answers to made-up "
        "rows. Default: yes.",
    )


class FpgaSettings(Record):
    """The Verilog and its synthesis. A trained build can change these, though training reads the part and clock."""

    part: PartName = Field(
        DEFAULT_PART,
        description='The FPGA that the core is sized and routed for: the ECP5 "85k", "45k", "25k" or "12k", '
        'the iCE40 "up5k" or "hx8k", or the Gowin "gw1nr-9".',
    )
    clock_mhz: float = Field(
        default_factory=lambda earlier: usual_clock_mhz(earlier.get("part", DEFAULT_PART)),
        ge=1,
        le=400,
        description="The clock that timing must meet. Training gives table neurons the registers that it needs. "
        "Default: 100, or 48 on the UP5K.",
    )
    backpressure: bool = Field(
        True, description="Whether the core has tready ports. Without them its latency is fixed. Only training sets it."
    )
    top: Annotated[str, AfterValidator(check_module_name)] = Field(
        "bitquorum_core", description="The top module's name."
    )
    seed: int = Field(1, ge=1, lt=2**31, description="The placer's seed.")
    baud: int = Field(115_200, ge=300, le=12_000_000, description="The rate of a board's serial link.")
    narrow_bits: Literal[8, 16, 32] = Field(8, description="The width of a beat for --bus narrow.")


class Design(Record):
    """Everything that a build is made from."""

    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the split, the training and the sources.")
    data: DataSettings = DataSettings()
    signal: SignalSettings = SignalSettings()
    network: NetworkSettings = NetworkSettings()
    ensemble: EnsembleSettings = EnsembleSettings()
    stream: StreamSettings = StreamSettings()
    train: TrainSettings = TrainSettings()
    fpga: FpgaSettings = FpgaSettings()

    @property
    def is_signal(self) -> bool:
        """Whether the data is recordings, which a window or a folder says."""
        is_folder = self.data.path is not None and Path(self.data.path).is_dir()
        return self.signal.window is not None or is_folder or self.data.builtin == "machine"

    @property
    def neuron(self) -> str:
        """The kind of neuron. For a table of rows, one that is open counts as lanes until a search finds a better."""
        return self.network.neuron or ("table" if self.is_signal else "lanes")

    @property
    def is_kind_open(self) -> bool:
        """Whether nothing ties the design to a kind of neuron."""
        given = (section.model_dump(exclude_unset=True, exclude_none=True) for section in (self.network, self.stream))
        return not any(given) and "passes" not in self.ensemble.model_fields_set

    @property
    def is_unsupervised(self) -> bool:
        """Whether the members learn from the inputs alone, so that a row needs no label."""
        return NETWORKS[self.neuron].is_unsupervised

    @model_validator(mode="after")
    def _suits_the_kind(self) -> Self:
        name, steps, length = self.neuron, self.train.steps, self.stream.length
        NETWORKS[name].check(self.network)
        if self.is_signal and name != "table":
            raise ValueError("recordings are read by table neurons, even with no labels. Remove network.neuron")
        if self.is_signal and (len(self.network.hidden or ()) > 1 or self.network.fan_in not in (None, 4, (4,))):
            raise ValueError(
                "recordings are read by one layer of tables with four pins (network.hidden, network.fan_in)"
            )
        if not self.is_unsupervised and steps is not None and steps < limits.LEAST_STEPS:
            raise ValueError(f"train.steps cannot be {steps}: it should be {limits.LEAST_STEPS} or more")
        if self.network.tree and "members" in self.ensemble.model_fields_set and self.ensemble.members > 1:
            raise ValueError("network.tree gives a lone member. Remove ensemble.members")
        if not self.fpga.backpressure and self.stream.early_stop:
            raise ValueError("stream.early_stop varies the latency, which fpga.backpressure = false fixes. Remove one")
        if not self.fpga.backpressure and self.network.reloadable:
            raise ValueError("network.reloadable holds rows back during a load, so it needs fpga.backpressure")
        if length and length < (least := NETWORKS[name].least_length):
            raise ValueError(
                f'stream.length cannot be {length}: network.neuron = "{name}" needs {least} ticks or more. '
                'Shorter streams need network.neuron = "table"'
            )
        return self
