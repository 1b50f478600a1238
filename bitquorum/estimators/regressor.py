"""The estimator for regression."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from bitquorum.estimators.base import EnsembleEstimator


class EnsembleRegressor(RegressorMixin, EnsembleEstimator):
    """An ensemble of stochastic networks that gives a value and a band, exactly as its hardware does.

    It takes the parameters of `EnsembleClassifier`.
    """

    _task = "regress"

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return the members' median."""
        return self.predict_table(X)["prediction"].to_numpy(np.float64, copy=True)

    def predict_interval(self, X: Any) -> NDArray[np.float64]:
        """Return the band, with shape (rows, 2). It holds `ensemble.coverage` of rows like the training rows."""
        return self.predict_table(X)[["low", "high"]].to_numpy(np.float64, copy=True)
