"""The sizes of the scores that members hand to a voter."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScoreFormat:
    """Each of `members` members gives `outputs` scores in each of `passes` passes.

    A score is the sum of up to `length` counts, each of which is at most `top_count`.
    """

    passes: int
    members: int
    outputs: int
    top_count: int
    length: int

    @property
    def votes(self) -> int:
        """The number of votes on one row: one from each pass of each member."""
        return self.passes * self.members

    @property
    def top(self) -> int:
        """The highest possible score."""
        return self.top_count * self.length

    @property
    def bits(self) -> int:
        """The width of one score."""
        return self.top.bit_length()

    @property
    def count_bits(self) -> int:
        """The width of one tick's count."""
        return self.top_count.bit_length()

    @property
    def class_bits(self) -> int:
        """The width of a class's number."""
        return (self.outputs - 1).bit_length()

    @property
    def tick_bits(self) -> int:
        """The width of the number of ticks in a pass."""
        return self.length.bit_length()
