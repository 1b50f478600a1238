"""The `[network]` settings of a design of lane neurons, once every one has a value."""

from typing import Literal

from bitquorum.settings.design import FanIn, NetworkSettings, Phases


class LaneNetwork(NetworkSettings):
    """The network of a resolved design."""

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
