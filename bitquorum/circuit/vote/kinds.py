"""All the voters."""

from typing import Annotated

from pydantic import Field

from bitquorum.circuit.vote.classes import ParallelVote, SerialVote
from bitquorum.circuit.vote.quantiles import ParallelQuantiles, SerialQuantiles
from bitquorum.circuit.vote.running import RunningVote

Voter = Annotated[
    SerialVote | ParallelVote | RunningVote | SerialQuantiles | ParallelQuantiles, Field(discriminator="kind")
]
