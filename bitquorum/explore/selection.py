"""The rows on which a search compares its candidates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.trained import Trained
from bitquorum.data.dataset import Dataset
from bitquorum.data.encoding import Rows
from bitquorum.flow.store.report import present
from bitquorum.settings.design import Design
from bitquorum.train import plan
from bitquorum.train.scoring.evaluate import Evaluation
from bitquorum.train.scoring.results import Validation
from bitquorum.train.split import split
from bitquorum.train.tasks.task import MOST_VALIDATION_ROWS

_SHARE = 0.2


@dataclass(frozen=True)
class Selection:
    """Some training rows that no candidate sees.

    They come from the rows that the winner is fitted to when it is trained again on all of them. So neither its
    validation rows nor the held-out ones are among them, and the choice biases neither its calibration nor its score.
    """

    rows: Rows
    others: NDArray[np.intp]
    """The numbers of the remaining training rows, which candidates are fitted to and calibrated on."""

    @classmethod
    def of(cls, design: Design, dataset: Dataset) -> Self:
        """Set rows aside for variations of this design."""
        usual = plan.usual(design, dataset.schema, len(dataset.train))
        parts = split(usual, dataset.schema, dataset.train)
        share = min(_SHARE, MOST_VALIDATION_ROWS / len(parts.fitting))
        inner = split(usual.replaced(train=usual.train.replaced(validation=share)), dataset.schema, parts.fitting)
        return cls(inner.validation, np.setdiff1d(np.arange(len(dataset.train)), parts.fitted[inner.aside]))

    def score(self, trained: Trained) -> Validation:
        """Score a candidate on these rows."""
        return present(Evaluation(trained, self.rows, "Scoring a candidate").validation())
