"""The frozen description of a trained ensemble. It holds integers only, and feeds both the model and the hardware."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from bitquorum.spec import limits
from bitquorum.spec.member import Member
from bitquorum.spec.record import Record

RANGE_FRACTION_BITS = 8


class Vote(Record):
    """Picks a class. Each pass of each member casts one vote, for its highest score."""

    kind: Literal["vote"] = "vote"
    majority: bool
    """Whether votes decide, with the summed score for ties, or the summed score alone. Then the lower class wins."""
    weights: tuple[Annotated[int, Field(ge=1, le=255)], ...]
    """Of each member's scores in that sum."""
    review_votes: int = Field(ge=0)
    """An answer with fewer votes than this is flagged."""
    review_range: int | None = Field(None, ge=0)
    """So is one whose winning class's scores span more than this per tick, in units of `2**-RANGE_FRACTION_BITS`."""


class Order(Record):
    """Picks order statistics of the members' scores."""

    kind: Literal["order"] = "order"

    @staticmethod
    def ranks(votes: int) -> dict[str, int]:
        """Where each statistic stands among the sorted scores: the first whose share reaches its percentage."""
        percentages = {"median": 50, "p10": 10, "p90": 90, "min": 0, "max": 100}
        return {name: max(0, -(-votes * percent // 100) - 1) for name, percent in percentages.items()}


class EarlyStop(Record):
    """A pass ends `lag` ticks after one class's score, summed over members, first leads all others by `lead`."""

    lead: int = Field(ge=1)
    lag: int = Field(ge=1)


class Ensemble(Record):
    """Members side by side, each run `passes` times for up to `length` ticks, and their voter."""

    members: tuple[Member, ...] = Field(min_length=1, max_length=limits.MEMBERS)
    passes: int = Field(ge=1, le=limits.PASSES)
    length: int = Field(ge=4, le=limits.LENGTH)
    voter: Annotated[Vote | Order, Field(discriminator="kind")]
    early_stop: EarlyStop | None = None

    @property
    def inputs(self) -> int:
        return self.members[0].inputs

    @property
    def bits(self) -> int:
        """Of one input's code."""
        return self.members[0].source.bits

    @property
    def outputs(self) -> int:
        """Scores of one pass of one member: one for each class, or one in all for regression."""
        return len(self.members[0].layers[-1].neurons)

    @property
    def votes(self) -> int:
        return self.passes * len(self.members)

    @property
    def top_score(self) -> int:
        """Every lane set on every tick."""
        return self.members[0].layers[-1].lanes * self.length

    @property
    def score_bits(self) -> int:
        return self.top_score.bit_length()

    @property
    def class_bits(self) -> int:
        return (self.outputs - 1).bit_length()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if len({member.shape for member in self.members}) > 1:
            raise ValueError("the members differ in shape")
        if isinstance(self.voter, Vote):
            if len(self.voter.weights) != len(self.members) or self.outputs < 2:
                raise ValueError("the voter does not match the members")
        elif self.outputs != 1 or self.early_stop:
            raise ValueError("order statistics need one score from each member, at full length")
        return self
