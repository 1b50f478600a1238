"""What a user chooses about a member of table neurons and its training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """The size of a member, and how long and how roughly it is trained."""

    bits: int
    """The width of one input's code."""
    tables: tuple[int, ...]
    """The trained tables of each layer. The last layer's are shared out equally among the outputs, with rounding."""
    pins: tuple[int, ...]
    """The pins of a table in each layer, from 2 to 6."""
    length: int
    """The ticks in one pass."""
    steps: int
    """The number of batches to train on."""
    input_noise: float
    """The noise that is added to the inputs in training, as a share of each one's standard deviation."""
    in_ram: bool = False
    """Whether the trained tables are reloadable."""

    def tables_per_output(self, outputs: int) -> int:
        """Say how many tables of the last layer each output gets."""
        return max(1, round(self.tables[-1] / outputs))
