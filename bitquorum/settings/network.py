"""The `[network]` settings: as a design gives them, and for each kind of neuron once every one has a value."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from bitquorum.record import Record
from bitquorum.settings import limits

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

    neuron: Literal["lanes", "table", "spiking"] | None = Field(
        None,
        description='"lanes" that add up weighted streams, a trained lookup "table" or, for classes, '
        '"spiking" neurons that learn without labels. Default: chosen by trial, or lanes beside any other setting '
        "of the network or the stream.",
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
    slants: int | None = Field(
        None, ge=0, le=limits.SLANTS, description="For taught tables: the most sums of inputs that they may compare."
    )
    tree: bool = Field(
        False, description="For taught tables: make the one member a decision tree, whose leaves network.hidden counts."
    )

    least_length: ClassVar[int] = 1
    """The fewest ticks with which this kind of neuron works."""
    is_unsupervised: ClassVar[bool] = False
    """Whether it learns from the inputs alone, so that a row needs no label."""
    is_paced: ClassVar[bool] = False
    """Whether training places its registers for `fpga.clock_mhz`."""
    compares_words: ClassVar[bool] = False
    """Whether it reads whole words, so that the core needs no encoder."""

    @staticmethod
    def check(asked: "NetworkSettings") -> None:
        """Raise `ValueError` for settings that this kind of neuron cannot have, whatever the open ones are."""


class LaneNetwork(NetworkSettings):
    """A network of lane neurons."""

    least_length: ClassVar[int] = 4

    neuron: Literal["lanes"] = "lanes"
    hidden: tuple[int, ...]
    fan_in: FanIn | tuple[FanIn, ...]
    lanes: tuple[int, ...]
    """The lanes of each layer's neurons, with the output layer last."""
    phases: Phases
    state_bits: int

    @property
    def top_count(self) -> int:
        """The most that an output can count in one tick."""
        return self.lanes[-1]

    @property
    def phase_bits(self) -> int:
        """The width of a layer's draw."""
        return self.phases.bit_length() - 1

    @staticmethod
    def check(asked: NetworkSettings) -> None:
        if asked.hidden is None:
            return
        if max(asked.hidden, default=0) > limits.NEURONS:
            raise ValueError(
                f"network.hidden cannot be {list(asked.hidden)}: a layer has at most {limits.NEURONS} neurons"
            )
        layers = len(asked.hidden) + 1
        for name, value in (("fan_in", asked.fan_in), ("lanes", asked.lanes)):
            if isinstance(value, tuple) and len(value) not in (2, layers):
                raise ValueError(
                    f"network.{name} has {len(value)} values for {layers} layers (the hidden ones, then the output). "
                    "Give one value, two, or one for each layer"
                )
        if asked.dropout and asked.hidden == ():
            raise ValueError("network.dropout needs a hidden layer")


class TableNetwork(NetworkSettings):
    """A network of table neurons."""

    is_paced: ClassVar[bool] = True
    compares_words: ClassVar[bool] = True

    neuron: Literal["table"] = "table"
    hidden: tuple[int, ...]
    """The trained tables of each layer. The classes share the last layer's out among them."""
    fan_in: tuple[int, ...]
    """The pins of each layer's tables."""
    slants: int = 0

    @property
    def top_count(self) -> int:
        """A bound on what an output can count in one tick."""
        return self.hidden[-1]

    @staticmethod
    def check(asked: NetworkSettings) -> None:
        pins = asked.fan_in if isinstance(asked.fan_in, tuple) else (asked.fan_in or limits.PINS[0],)
        if not pins or any(each not in limits.PINS for each in pins):
            raise ValueError(f"network.fan_in is the pins of a table, from {limits.PINS[0]} to {limits.PINS[-1]}")
        if asked.tree and asked.fan_in not in (None, 4, (4,)):
            raise ValueError("network.tree is built from tables of four pins. Remove network.fan_in")
        if asked.hidden == ():
            raise ValueError("network.hidden needs at least one layer of tables")
        if len(pins) not in (1, len(asked.hidden) if asked.hidden else 1):
            raise ValueError("network.fan_in takes one value for tables, or one for each layer in network.hidden")


class SpikingNetwork(NetworkSettings):
    """A network of spiking neurons."""

    least_length: ClassVar[int] = 2
    is_unsupervised: ClassVar[bool] = True

    neuron: Literal["spiking"] = "spiking"
    hidden: tuple[int]
    """The neurons of the one layer."""
    fan_in: int
    """The number of inputs, since every neuron reads them all."""

    @property
    def top_count(self) -> int:
        """The most inputs that can match in one tick."""
        return self.fan_in

    @staticmethod
    def check(asked: NetworkSettings) -> None:
        if asked.hidden is not None and not (len(asked.hidden) == 1 and 2 <= asked.hidden[0] <= limits.NEURONS):
            raise ValueError(f"network.hidden is one layer of 2 to {limits.NEURONS} spiking neurons, such as [64]")


AnyNetwork = Annotated[LaneNetwork | TableNetwork | SpikingNetwork, Field(discriminator="neuron")]
"""The resolved `[network]` settings of any kind."""

NETWORKS: dict[str, type[NetworkSettings]] = {"lanes": LaneNetwork, "table": TableNetwork, "spiking": SpikingNetwork}
