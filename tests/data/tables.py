"""Small tables for the tests of data sets."""

import numpy as np
import pandas as pd

from bitquorum.data.dataset import make_dataset
from bitquorum.data.files.formats import table_from_arrays
from bitquorum.settings import design_file
from bitquorum.settings.data import DataSettings
from bitquorum.train import plan
from bitquorum.train.split import split


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def made(x, y=None, *, seed=0, hold_out=True, plain=False, keeps_columns=False, weights=None, **settings):
    """A data set from columns by name or an array. The classes alternate unless `y` is given."""
    x = pd.DataFrame(x)
    table = table_from_arrays(x, np.arange(len(x)) % 2 if y is None else y)
    options = {"hold_out": hold_out, "plain": plain, "keeps_columns": keeps_columns, "weights": weights}
    return make_dataset(table, DataSettings(**settings), seed, **options)


def three_parts(dataset):
    design = plan.resolve(design_file.from_values({}), dataset.schema, len(dataset.train))
    parts = split(design, dataset.schema, dataset.train)
    return parts.fitting, parts.validation, dataset.test


def noted(dataset, text):
    return any(text in note for note in dataset.reading.notes)
