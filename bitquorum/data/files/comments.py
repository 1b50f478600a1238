"""Lines that start with `#`. Most are comments, but a colour, a rank or `#N/A` starts a row of data that way too."""

import re
from collections.abc import Callable, Sequence

from bitquorum.data.numbers import is_word, mostly_numbers

_SPACED = re.compile(r"\s*#+(\s|$)")
_VALUE = re.compile(r"#( ?\d+|[0-9a-fA-F]{3,8}|[A-Z/0]+[!?]|N/A)")
"""A rank, a colour or a spreadsheet's error."""


def looks_like_comment(line: str) -> bool:
    """Say whether a line starts as comments usually do, with a space after the `#`."""
    return bool(_SPACED.match(line))


class Comments:
    """Takes a line for a comment only if it cannot be a row of the table.

    `head` is the file's first lines, `split` makes cells of a line, and `width` is the cells of a row.
    """

    def __init__(self, head: Sequence[str], split: Callable[[str], list[str]], width: int) -> None:
        self._split, self._width = split, width
        plain = [split(line) for line in head if not looks_like_comment(line)]
        rows = [cells for cells in plain if len(cells) == width]
        columns = zip(*(rows[1:] or rows), strict=True)
        self._numeric = [index for index, column in enumerate(columns) if mostly_numbers(column)]
        # numpy.savetxt writes its header as the last comment above the rows.
        first = next((number for number, line in enumerate(head) if not looks_like_comment(line)), 0)
        is_above_data = first > 0 and not any(self._words_for_numbers(split(head[first])))
        self._header = head[first - 1] if is_above_data and len(split(head[first - 1])) == width else None

    def _words_for_numbers(self, cells: list[str]) -> list[bool]:
        return [is_word(cells[index]) for index in self._numeric if index < len(cells)]

    def is_comment(self, line: str) -> bool:
        """Say whether to pass over a line. The lines must be asked about in order."""
        if not line.lstrip().startswith("#"):
            return False
        if line == self._header and any(self._split(line)[1:] if self._width > 1 else self._split(line)):
            self._header = None
            return False
        cells, starts_with_numbers = self._split(line) or [line], 0 in self._numeric
        if _VALUE.fullmatch(cells[0]):
            return False
        if self._width > 1 and len(cells) == 1:
            return True
        if len(cells) != self._width:
            return starts_with_numbers or looks_like_comment(line)
        words = self._words_for_numbers(cells)
        is_padded = self._width > 1 and not any(cells[1:])  # A spreadsheet saves a comment like this.
        return looks_like_comment(line) and (starts_with_numbers or is_padded or (bool(words) and all(words)))
