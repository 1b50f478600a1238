"""The `[network]` settings of a design of spiking neurons, once every one has a value."""

from typing import Literal

from bitquorum.settings.design import NetworkSettings


class SpikingNetwork(NetworkSettings):
    """The network of a resolved design."""

    neuron: Literal["spiking"] = "spiking"
    hidden: tuple[int]
    """The neurons of the one layer."""
    fan_in: int
    """The number of inputs, since every neuron reads them all."""

    @property
    def top_count(self) -> int:
        """The most inputs that can match in one tick."""
        return self.fan_in
