"""Finding the class that a setting names."""

from collections.abc import Sequence

from bitquorum.errors import InputError


def class_number(label: str, labels: Sequence[str], setting: str) -> int:
    """Return the number of a label. As in a table, case counts only where it tells two labels apart, and 2.0 is 2."""
    if label in labels:
        return labels.index(label)
    plain = [each.casefold().removesuffix(".0") for each in labels]
    wanted = label.strip().casefold().removesuffix(".0")
    if plain.count(wanted) != 1:
        known = ", ".join(f'"{each}"' for each in labels)
        raise InputError(f'{setting} names "{label}", which is not a class. The classes are {known}')
    return plain.index(wanted)
