"""The bundled data sets."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bitquorum.data.arrays import table_from_arrays
from bitquorum.data.table import Table


def builtin_table(name: str) -> Table:
    if name == "digits":
        from sklearn.datasets import load_digits

        digits = load_digits()
        frame = pd.DataFrame(digits.data, columns=digits.feature_names).assign(digit=digits.target)
    else:
        # The design's seed changes the split, never the table.
        rng = np.random.default_rng(0)
        x = rng.uniform(-1, 1, 400)
        frame = pd.DataFrame({"x": x, "y": x**2 + rng.normal(0, 0.1, len(x))})
    return replace(table_from_arrays(frame), name=name)
