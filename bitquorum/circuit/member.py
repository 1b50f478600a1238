"""What the rest of the package knows of a member, whatever kind of neuron it has."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

from pydantic import Field

from bitquorum.circuit.pace import Pace, Step
from bitquorum.circuit.pipeline import Costs
from bitquorum.circuit.source import Source
from bitquorum.circuit.words import FieldSize
from bitquorum.record import Record

MEMORY_BITS = 32
"""An answer brings this much of each member's memory back from a core that learns."""


class Ram(NamedTuple):
    """A memory that is one bit wide, and that a load can write. Address `n` holds bit `n` of `bits`."""

    address_bits: int
    bits: int


class MemberShape(Record, ABC):
    """All that the members of one ensemble have in common: their sizes, their timing and what their circuit can do.

    In each tick a member takes one draw from each source, and gives a count for each of its outputs. The sum of an
    output's counts over a pass is its score.
    """

    kind: str
    """The value of `network.neuron` that makes such members."""
    inputs: int = Field(ge=1)

    @property
    @abstractmethod
    def bits(self) -> int:
        """The width of the widest code."""

    @property
    def widths(self) -> tuple[int, ...]:
        """The bits that each input's code really has."""
        return (self.bits,) * self.inputs

    @property
    @abstractmethod
    def outputs(self) -> int:
        """The number of scores: one for each class, or one for each target."""

    @property
    @abstractmethod
    def top_count(self) -> int:
        """The most that an output can count in one tick."""

    @property
    @abstractmethod
    def sizes(self) -> tuple[object, ...]:
        """The numbers that must be equal for two members to have one shape."""

    @property
    @abstractmethod
    def latency(self) -> int:
        """The clocks from a tick's start to its counts."""

    @property
    def shortest_pass(self) -> int:
        """The fewest clocks from the start of one pass to the start of the next."""
        return 1

    @property
    def is_reloadable(self) -> bool:
        """Whether the weights can be replaced through a port."""
        return False

    @property
    def learning_fields(self) -> list[FieldSize]:
        """The fields that a row has besides its codes. There are some only if the circuit itself can learn."""
        return []

    @property
    def block_ram_bits(self) -> int:
        """The width of the words that the circuit keeps in block RAM, or 0 if it keeps none."""
        return 0


class Member(MemberShape, ABC):
    """One network, with weights and random sources of its own."""

    @property
    @abstractmethod
    def sources(self) -> tuple[Source, ...]:
        """The member's sources. The first one drives its inputs. A member that is not random has none."""

    @abstractmethod
    def with_sources(self, sources: tuple[Source, ...]) -> Self:
        """Return the same network, driven by other sources."""

    @property
    def inputs_read(self) -> Collection[int]:
        """The inputs that can affect a score. Synthesis removes the others."""
        return range(self.inputs)

    def edges(self) -> dict[int, set[int]]:
        """Give, for each input that the member compares with constants, the codes at which a result changes."""
        return {}

    @property
    def most_pins(self) -> int:
        """The pins of the widest lookup table that the circuit is designed around."""
        return 4

    @property
    def rams(self) -> list[Ram]:
        """The weights that a load can replace. If there are none, the weights are logic."""
        return []

    def with_rams(self, contents: Sequence[int]) -> Self:
        """Return the same circuit with other bits in each of its `rams`."""
        return self

    def steps(self) -> list[Step]:
        """List the steps from the codes to the counts, if the registers between them are a matter of choice."""
        return []

    def with_pace(self, pace: Pace) -> Self:
        """Return the same network with these registers between its `steps`."""
        return self

    @abstractmethod
    def luts(self, costs: Costs, passes: int) -> Counter[str]:
        """Estimate the LUTs of each block of the member's circuit, up to its counts."""

    @abstractmethod
    def flip_flops(self, passes: int) -> int:
        """Estimate the flip-flops of the member's circuit, up to its counts."""
