"""The estimator for regression."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from bitquorum.errors import InputError
from bitquorum.estimators.hardware import HardwareEstimator


class EnsembleRegressor(RegressorMixin, HardwareEstimator):
    """An ensemble of stochastic networks that gives a value and a band, exactly as its hardware does.

    It takes the parameters of `EnsembleClassifier`. A `y` of several columns gives one core for all of them.
    """

    _task = "regress"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _column(self, table: pd.DataFrame, name: str) -> NDArray[np.float64]:
        target = self.trained_.encoding.target
        picked = table[name] if isinstance(target, str) else table[[f"{each}.{name}" for each in target]]
        return picked.to_numpy(np.float64, copy=True)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return the members' median, with shape (rows,) or, for several targets, (rows, targets).

        A recording of several windows gets their mean.
        """
        return self._by_recording(self._column(self.predict_table(X), "prediction"), X)

    def predict_interval(self, X: Any) -> NDArray[np.float64]:
        """Return the band's two ends, on a last axis. It holds `ensemble.coverage` of rows like the training rows."""
        table = self.predict_table(X)
        ends = np.stack([self._column(table, "low"), self._column(table, "high")], axis=-1)
        if np.isnan(ends).any():
            raise InputError(
                "this imitation has no band. That needs true targets for rows that its model never saw: give such rows "
                'with settings={"data.unseen": True}'
            )
        return self._by_recording(ends, X)
