"""The lines that instruments write above a table, which `data.skip` passes over."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from bitquorum.circuit.schema import Schema
from bitquorum.data.files.grid import Row
from bitquorum.data.numbers import is_word, mostly_numbers
from bitquorum.data.table import name_key
from bitquorum.errors import InputError

_EVIDENCE_ROWS = 20


class Preamble:
    """Finds where a file's preamble ends and its rows of data begin.

    `rows` are its first rows that are not empty, and the last of them show what data looks like. `unit` is the word
    for one: line or row.
    """

    def __init__(self, name: str, unit: str, rows: Sequence[Row]) -> None:
        self._name, self._unit, self._rows = name, unit, rows
        last = [cells for _, cells in rows[-_EVIDENCE_ROWS:]] or [[]]
        self._width = Counter(map(len, last)).most_common(1)[0][0]
        columns = zip(*(cells for cells in last if len(cells) == self._width), strict=True)
        self._numeric = [mostly_numbers(column) for column in columns]

    def _is_data(self, cells: list[str]) -> bool:
        has_words_for_numbers = any(numeric and is_word(c) for c, numeric in zip(cells, self._numeric, strict=False))
        return len(cells) == self._width and not has_words_for_numbers

    def _is_header(self, cells: list[str]) -> bool:
        names = [cell for cell in cells if cell]
        return len(set(names)) == len(names) >= sum(self._numeric) and all(map(is_word, names))

    def likely_skip(self) -> tuple[int, bool] | None:
        """Return the `data.skip` that the rows suggest and whether a header follows, or None if data comes first."""
        first = next((number for number, (_, cells) in enumerate(self._rows) if self._is_data(cells)), 0)
        if first == 0:
            return None
        line, above = self._rows[first - 1]
        return (line - 1, True) if self._is_header(above) else (line, False)

    def advice(self, skip: int, has_header: bool, target: object) -> str:
        """Put a `likely_skip` into words. `target` is the setting, which cannot stay a name without a header."""
        if has_header:
            return f"If the header is {self._unit} {skip + 1}, below any preamble, set data.skip = {skip}."
        advice = f"If all up to {self._unit} {skip} is a preamble, set data.skip = {skip}. Columns then go by number"
        for line, cells in self._rows:
            keys = list(map(name_key, cells[: self._width]))
            if line <= skip and name_key(str(target)) in keys:
                return f'{advice}, so give --target {keys.index(name_key(str(target))) + 1} for "{target}".'
        return f"{advice}."

    def skip_to_match(self, schema: Schema, hint: int) -> int:
        """Return the lines to pass over in a file for a trained design, whose own file had `hint` of them.

        This one may have more or fewer, or none. So the header decides, and no row of data is passed over.
        """
        needed = set(map(name_key, schema.sources))
        headers = []
        for (line, cells), (_, below) in pairwise(self._rows):
            if needed <= set(map(name_key, cells)) and len(below) == self._width:
                headers.append(line)
            elif headers and self._is_data(cells):
                break
        if headers:
            return headers[-1] - 1  # A preamble may list the channels too.
        if line := next((line for line, cells in self._rows if line <= hint and self._is_data(cells)), 0):
            raise InputError(
                f"{self._name}, {self._unit} {line} looks like a row of data, and data.skip = {hint} would pass over "
                "it. Give the file training's header, or give `predict` its own data.skip, which may be 0."
            )
        return hint
