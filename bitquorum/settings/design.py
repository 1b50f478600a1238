"""A design: every setting, with its limits. A setting that is None is chosen from the data."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from bitquorum.record import Record
from bitquorum.settings import limits
from bitquorum.settings.data import DataSettings
from bitquorum.settings.names import check_module_name

PartName = Literal["85k", "45k", "25k", "12k"]


LARGEST_PART: PartName = "85k"


FanIn = Annotated[int, Field(ge=1)] | Literal["all"]
Lanes = Annotated[int, Field(ge=1, le=limits.LANES)]
Phases = Literal[2, 4, 8, 16, 32, 64]
Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=limits.TABLES)], ...], Field(max_length=limits.LAYERS)]


def per_layer(value: int | str | tuple[int | str, ...], available: Sequence[int]) -> list[int]:
    """Spell a setting out as a number for each layer.

    Two values stand for all the hidden layers and for the output layer, and "all" takes what is available.
    """
    values = value if isinstance(value, tuple) else (value, value)
    if len(values) == 2:
        hidden, output = values
        values = (*(hidden for _ in available[:-1]), output)
    return [each if isinstance(each, int) else most for each, most in zip(values, available, strict=True)]


class NetworkSettings(Record):
    """One member's network."""

    neuron: Literal["lanes", "table", "spiking"] = Field(
        "lanes",
        description='"lanes" that add up weighted streams. For classes, also a trained lookup "table", '
        'or "spiking" neurons that learn without labels.',
    )
    hidden: Widths | None = Field(None, description="Neurons in each hidden layer, or tables in each layer.")
    wiring: Literal["layers", "random"] = Field(
        "layers", description='"layers", or "random" to give each member its own graph with skip connections.'
    )
    fan_in: FanIn | tuple[FanIn, ...] | None = Field(
        None,
        description='Weights a neuron keeps, or "all". One value, [hidden, output], or one per layer. '
        "For tables, their pins.",
    )
    lanes: Lanes | tuple[Lanes, ...] | None = Field(
        None, description="Bits a neuron adds each tick, which bounds its weights' sum. Given as fan_in is."
    )
    phases: Phases | None = Field(
        None, description="Steps in a weight of 1. Default: 16 for classes, 64 for regression."
    )
    state_bits: int | None = Field(None, ge=2, le=10, description="Bits in a hidden neuron's state.")
    dropout: float = Field(
        0.0, ge=0, le=0.95, description="Share of hidden neurons dropped on each pass, in sixteenths. 0 is off."
    )
    reloadable: bool = Field(False, description="For tables: keep their bits in RAM, so that `load` can replace them.")

    @model_validator(mode="after")
    def _suits_spiking_neurons(self) -> Self:
        is_one_layer = self.hidden is None or (len(self.hidden) == 1 and 2 <= self.hidden[0] <= limits.NEURONS)
        if self.neuron == "spiking" and not is_one_layer:
            raise ValueError(f"network.hidden is one layer of 2 to {limits.NEURONS} spiking neurons, such as [64]")
        return self

    @model_validator(mode="after")
    def _suits_tables(self) -> Self:
        if self.neuron != "table":
            return self
        pins = self.fan_in if isinstance(self.fan_in, tuple) else (self.fan_in or limits.PINS[0],)
        if not pins or any(each not in limits.PINS for each in pins):
            raise ValueError(f"network.fan_in is the pins of a table, from {limits.PINS[0]} to {limits.PINS[-1]}")
        if self.hidden == ():
            raise ValueError("network.hidden needs at least one layer of tables")
        if len(pins) not in (1, len(self.hidden or [0])):
            raise ValueError("network.fan_in takes one value for tables, or one for each layer in network.hidden")
        return self

    @model_validator(mode="after")
    def _suits_lanes(self) -> Self:
        if self.neuron != "lanes" or self.hidden is None:
            return self
        if max(self.hidden, default=0) > limits.NEURONS:
            raise ValueError(
                f"network.hidden cannot be {list(self.hidden)}: a layer has at most {limits.NEURONS} neurons"
            )
        layers = len(self.hidden) + 1
        for name, value in (("fan_in", self.fan_in), ("lanes", self.lanes)):
            if isinstance(value, tuple) and len(value) not in (2, layers):
                raise ValueError(
                    f"network.{name} has {len(value)} values for {layers} layers (the hidden ones, then the output). "
                    "Give one value, two, or one for each layer"
                )
        if self.dropout and self.hidden == ():
            raise ValueError("network.dropout needs a hidden layer")
        return self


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
    review_below: float = Field(
        0.7, ge=0, le=1, description="For classes: flag an answer whose agreement is below this."
    )
    review_share: float | None = Field(
        None,
        ge=0,
        le=0.5,
        description="Also flag this share of ordinary rows: those whose winner has the smallest lead or, for spiking "
        "neurons, the poorest match. Default: 0.05.",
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
    """Gradient descent."""

    steps: int | None = Field(
        None,
        ge=0,
        le=1_000_000,
        description="Steps of 64 rows each. With 0, spiking neurons keep their random weights.",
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


class FpgaSettings(Record):
    """The Verilog and its synthesis. Changing these needs no new training."""

    part: PartName = Field(
        LARGEST_PART, description='The ECP5 that the core alone is routed for: "85k", "45k", "25k" or "12k".'
    )
    clock_mhz: float = Field(100, ge=1, le=400, description="The clock that timing must meet.")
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
    network: NetworkSettings = NetworkSettings()
    ensemble: EnsembleSettings = EnsembleSettings()
    stream: StreamSettings = StreamSettings()
    train: TrainSettings = TrainSettings()
    fpga: FpgaSettings = FpgaSettings()

    @property
    def is_unsupervised(self) -> bool:
        """Whether the members learn from the inputs alone, so that a row needs no label."""
        return self.network.neuron == "spiking"

    @model_validator(mode="after")
    def _suits_the_kind(self) -> Self:
        if not self.is_unsupervised and self.train.steps is not None and self.train.steps < limits.LEAST_STEPS:
            raise ValueError(f"train.steps cannot be {self.train.steps}: it should be {limits.LEAST_STEPS} or more")
        return self

    @model_validator(mode="after")
    def _suits_the_length(self) -> Self:
        length = self.stream.length
        if length and length < limits.LEAST_LANE_LENGTH and self.network.neuron == "lanes":
            raise ValueError(
                f"stream.length cannot be {length}: lane neurons need {limits.LEAST_LANE_LENGTH} ticks or more. "
                'Shorter streams need network.neuron = "table"'
            )
        if length == 1 and self.is_unsupervised:
            raise ValueError(
                "stream.length = 1 does not work with spiking neurons. Remove it, or change network.neuron"
            )
        return self
