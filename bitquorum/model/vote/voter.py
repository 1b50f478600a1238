"""What the model of either voter does."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Answers, Integers


class VoterModel(Protocol):
    """Turns the members' scores into answers."""

    def decide(self, scores: Integers, ticks: Integers) -> Answers:
        """Answer from scores of shape (rows, passes, members, outputs) and ticks of shape (rows, passes)."""

    def ties(self, answers: Answers) -> list[NDArray[np.bool_]]:
        """Mark the rows that show each kind of tie. A faulty voter is likeliest to go wrong on them."""
