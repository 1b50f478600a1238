"""The `[network]` settings of a design of table neurons, once every one has a value."""

from typing import Literal

from bitquorum.settings.design import NetworkSettings


class TableNetwork(NetworkSettings):
    """The network of a resolved design."""

    neuron: Literal["table"] = "table"
    hidden: tuple[int, ...]
    """The trained tables of each layer. The classes share the last layer's out among them."""
    fan_in: tuple[int, ...]
    """The pins of each layer's tables."""

    @property
    def top_count(self) -> int:
        """A bound on what an output can count in one tick."""
        return self.hidden[-1]
