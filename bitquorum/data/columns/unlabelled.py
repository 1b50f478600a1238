"""A table with no target, from which a novelty detector learns what is familiar."""

from dataclasses import replace
from itertools import count

import pandas as pd

from bitquorum.circuit.schema import NOVELTY_LABELS, Schema
from bitquorum.data.table import Table, name_key
from bitquorum.errors import InputError
from bitquorum.settings.data import NOVELTY_HEADROOM, DataSettings

FAMILIAR = NOVELTY_LABELS.index("familiar")


def with_familiar_target(table: Table, settings: DataSettings, kept: Schema | None) -> tuple[Table, DataSettings]:
    """Add a last column that calls every row familiar, and make it the target."""
    if settings.features:
        raise InputError("data.features ranks columns by their target. With none, leave columns out with data.ignore.")
    taken = set(map(name_key, table.columns))
    names = (f"novelty_{number}" if number else "novelty" for number in count())
    name = kept.targets[0] if kept else next(each for each in names if name_key(each) not in taken)
    cells = pd.Series(NOVELTY_LABELS[FAMILIAR], table.cells[0].index, dtype="str")
    labelled = replace(table, columns=(*table.columns, name), cells=(*table.cells, cells))
    headroom = NOVELTY_HEADROOM if settings.headroom is None else settings.headroom
    return labelled, settings.replaced(target=name, task="classify", headroom=headroom)
