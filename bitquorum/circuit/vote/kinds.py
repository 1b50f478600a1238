"""All the voters."""

from typing import Annotated

from pydantic import Field

from bitquorum.circuit.vote.classes import ParallelVote, SerialVote
from bitquorum.circuit.vote.quantiles import ParallelQuantiles, SerialQuantiles

Voter = Annotated[SerialVote | ParallelVote | SerialQuantiles | ParallelQuantiles, Field(discriminator="kind")]
