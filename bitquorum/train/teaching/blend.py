"""A strong teacher for a regression, which blends scikit-learn's boosted trees, extra trees and MLP."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

_MOST_ROWS = 30_000
_LEAST_SHARE = 0.1
"""A model that would get less of the blend is not worth asking."""


def _models(seed: int, rows: int) -> list[Any]:
    from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    # An epoch of a small table is only a few steps, so the usual rule would stop long before the best fit.
    epochs = int(np.clip(500_000 // rows, 30, 1000))
    network = MLPRegressor(
        hidden_layer_sizes=(64, 64), learning_rate_init=0.003, max_iter=epochs, tol=0, n_iter_no_change=epochs // 4
    )
    return [
        HistGradientBoostingRegressor(max_iter=300, min_samples_leaf=5, early_stopping=False, random_state=seed),
        ExtraTreesRegressor(60, min_samples_leaf=1 + rows // 5000, random_state=seed),
        make_pipeline(StandardScaler(), network.set_params(random_state=seed)),
    ]


def _fitted(model: Any, inputs: NDArray[Any], targets: NDArray[np.float64]) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    # One thread gives the same sums on every machine.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
        return model.fit(inputs[:_MOST_ROWS], targets[:_MOST_ROWS])


@dataclass(frozen=True)
class Blend:
    """Models of one target, each with its share of the answer. They learn the target in standard units."""

    models: list[Any]
    shares: NDArray[np.float64]
    mean: float
    spread: float
    error: float
    """The mean squared error on rows that the models had not seen, as a share of the target's variance."""

    @classmethod
    def fit(cls, inputs: NDArray[Any], targets: NDArray[np.float64], is_aside: NDArray[np.bool_], seed: int) -> Self:
        """Weigh the models on the rows that are set aside, and then fit those that count to all the rows."""
        from scipy.optimize import nnls

        mean, spread = float(targets.mean()), float(targets.std()) or 1.0
        standard, models = (targets - mean) / spread, _models(seed, min(len(targets), _MOST_ROWS))
        shares, error = np.ones(len(models)), 1.0
        if is_aside.any() and np.count_nonzero(~is_aside) > 1:
            seen = inputs[~is_aside], standard[~is_aside]
            answers = np.transpose([_fitted(model, *seen).predict(inputs[is_aside]) for model in models])
            found = nnls(answers, standard[is_aside])[0]
            shares = np.where(found >= _LEAST_SHARE * found.sum(), found, 0) if found.any() else shares
            error = float(np.mean(np.square(answers @ shares / shares.sum() - standard[is_aside])))
        kept = [_fitted(model, inputs, standard) for model, share in zip(models, shares, strict=True) if share]
        return cls(kept, shares[shares > 0] / shares.sum(), mean, spread, error)

    def answers(self, inputs: NDArray[Any]) -> NDArray[np.float64]:
        """Return the blend's answers to some rows."""
        with threadpool_limits(1):
            return np.asarray(self.mean + self.spread * self.shares @ [each.predict(inputs) for each in self.models])
