"""The time stamp or tag that a serial monitor or a logger puts at the start of every line."""

import re

from bitquorum.circuit.schema import Schema
from bitquorum.data.numbers import mostly_numbers
from bitquorum.data.table import Table, name_key, sample
from bitquorum.errors import InputError
from bitquorum.settings.data import DataSettings

_PREFIX = re.compile(r".{0,80}(?:[>\]:]|\d\d:\d\d:\d\d(?:\.\d+)?) +(?=\S)")
"""This matches `10:15:00.003 -> `, `[12.5] ` and `I (310) imu: `."""


def _without_digits(text: str) -> str:
    return re.sub(r"[\d ]", "", text)


def _shared_prefix(name: str, cells: list[str]) -> str | None:
    """Return one cell's prefix, if every cell has one and either the column's name does too or measurements follow."""
    found = [each for each in map(_PREFIX.match, cells) if each]
    if len(found) < len(cells):
        return None
    in_name, values = _PREFIX.match(name), [each.string[each.end() :] for each in found]
    is_in_name = in_name is not None and _without_digits(in_name[0]) == _without_digits(found[0][0])
    are_measurements = mostly_numbers(values) and any("." in value for value in values)
    return found[0][0] if is_in_name or are_measurements else None


def refuse_prefix(table: Table, settings: DataSettings, schema: Schema | None) -> None:
    """Refuse lines with a prefix, which would make the first column pass for text that is of no use."""
    name = table.columns[0]
    meant = {name_key(each) for each in (*settings.ignore, *settings.categories, *(schema.columns if schema else ()))}
    if table.unit != "line" or name_key(name) in meant or (not table.named and "1" in meant):
        return
    if prefix := _shared_prefix(name, sample(table.cells[0], 50)):
        last = prefix.rstrip()[-1]
        end = last if last in ">]:" else " "
        script = f"s/^([^{end}]*{end}){{{prefix.count(end)}}} *//"
        raise InputError(
            f'{table.name}: each line starts with a prefix such as "{prefix}", which spoils the first column. '
            f"Record the rows without it, or remove it with `sed -E '{script}' FILE > clean.csv`. "
            "If that column is not needed, name it in data.ignore."
        )
