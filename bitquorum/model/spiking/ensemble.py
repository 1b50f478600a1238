"""A whole core of spiking neurons, as it answers rows that have their learn bit set."""

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.answers import Answers
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.spiking.memory import spiking_members
from bitquorum.model.ensemble import Model
from bitquorum.model.spiking.learning import learn
from bitquorum.model.spiking.member import best_by_name


def answer_and_learn(ensemble: Ensemble, codes: NDArray[np.uint16]) -> tuple[Answers, Ensemble]:
    """Answer each row and then learn it. Return the answers, and the ensemble after the last row."""
    seen, members = zip(*(learn(member, codes) for member in spiking_members(ensemble)), strict=True)
    scores = np.array(
        [best_by_name(member, own) + ensemble.scores.starts for member, own in zip(members, seen, strict=True)]
    )
    return Model(ensemble).decide(scores.transpose(0, 2, 1)[None], ensemble.length), ensemble.replaced(members=members)
