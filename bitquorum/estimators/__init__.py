"""scikit-learn estimators whose `predict` is the golden model."""

from os import PathLike
from pathlib import Path

from bitquorum.estimators.classifier import EnsembleClassifier
from bitquorum.estimators.regressor import EnsembleRegressor
from bitquorum.flow.build import Build

__all__ = ["EnsembleClassifier", "EnsembleRegressor", "load"]


def load(folder: str | PathLike[str]) -> EnsembleClassifier | EnsembleRegressor:
    """Open a build folder, from `save` or from the command line, as a fitted estimator."""
    build = Build.open(Path(folder))
    return EnsembleRegressor.from_build(build) if build.trained.band else EnsembleClassifier.from_build(build)
