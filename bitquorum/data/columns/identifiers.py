"""An identifier says which row or which recording this is. A network that learned from it would only seem good."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bitquorum.data.table import name_key

MOST_CATEGORIES = 32

_SOURCE = "recording|subject|device|patient|session|participant|user|speaker|person|volunteer|customer|machine|specimen"
_NUMBERED = f"{_SOURCE}|trial|run|batch|lot|unit|sensor|serial|experiment|file"
# These match a name in lower case, with spaces between its words.
_ROW_NAME = re.compile(
    r"|#|idx|index|no|nr|row( ?(no|number|names?))?|unnamed \d+|(sample|record|case|obs|line|entry) (no|nr|number|#)"
)
_COUNTER_NAME = re.compile(r"n|num|number|sample|record|case|obs|observation|line|entry|seq|serial|column \d+")
_TIME_UNIT = "ns|us|ms|s|millis|micros|secs?|seconds|utc|unix"
_TIME_NAME = re.compile(rf"(t|ts|time ?(stamp)?|date ?(time)?|epoch|uptime|ticks?|{_TIME_UNIT})\W*({_TIME_UNIT})?\W*")
_ID_NAME = re.compile(rf"(.* )?(id|uuid|guid|identifier)|id .*|({_NUMBERED}) ?(id|no|nr|num|number|idx|index|#)")
_SOURCE_NAME = re.compile(rf"({_SOURCE}|file)( ?(name|code))?")
_KIND_WORD = re.compile(r"\b(type|kind|category|class|status|mode|colou?r|gender|region|zone|country|zip|post\w*)\b")
_CODE = re.compile(r"[^\W\d]+[-#/ ]?\d[-\w.]*|[0-9a-f]{8}[-0-9a-f]*")


def is_named_as_identifier(name: str) -> bool:
    """Tell whether a name such as "id", "row" or "subject" speaks against a measurement."""
    return any(pattern.fullmatch(_words(name)) for pattern in (_ROW_NAME, _ID_NAME, _SOURCE_NAME))


def is_named_as_row(name: str) -> bool:
    """Tell whether a name such as "id", "row" or "index" speaks of a row's own number."""
    return any(pattern.fullmatch(_words(name)) for pattern in (_ROW_NAME, _ID_NAME))


def may_count_rows(name: str) -> bool:
    """Tell whether a name such as "n" or "sample", or the lack of a name, suits a count as well as a measurement."""
    return bool(_COUNTER_NAME.fullmatch(_words(name)))


def is_named_as_time(name: str) -> bool:
    """Tell whether a name such as "timestamp" or "t (ms)" speaks of a clock."""
    return bool(_TIME_NAME.fullmatch(_words(name)))


def come_in_runs(column: pd.Series) -> bool:
    """Tell whether the rows of each value lie together."""
    numbers = column.dropna().factorize()[0]
    return bool(np.count_nonzero(np.diff(numbers)) == numbers.max())


def identifies(name: str, column: pd.Series) -> bool:
    """Tell whether a column of numbers or categories seems to name the recording, subject or device of each row."""
    words = _words(name)
    is_text = column.dtype == "category"
    if not is_text and not is_named_as_identifier(name):
        return False
    present = column.dropna()
    different = present.unique()
    if len(different) < 2:
        return False
    # An identifier of -1 may stand for none, but numbers below that are measured.
    if not is_text and not (are_whole(np.asarray(different)) and present.min() >= -1 and not present.is_unique):
        return False
    are_many = len(different) > MOST_CATEGORIES
    if _KIND_WORD.search(words) and not are_many:
        return False  # A "type_id" is a category.
    if _ID_NAME.fullmatch(words):
        return True
    are_codes = is_text and all(_CODE.fullmatch(text[:80]) for text in different)
    if _SOURCE_NAME.fullmatch(words):
        # A "patient" of 0 or 1 is a flag, and a "device" that is a phone or a tablet is a category.
        if are_codes or not is_text:
            return len(different) >= 3
        return are_many or (come_in_runs(present) and len(different) >= 5)
    recur = 2 * len(different) <= len(present)
    return are_codes and recur and (are_many or (come_in_runs(present) and len(different) >= 10))


def _words(name: str) -> str:
    """Write "subjectID", "Subject-Id" and "subject.id" alike."""
    return name_key(re.sub(r"(?<=[a-z])(?=I[dD]$)|[-.:]", " ", name))


def are_whole(values: NDArray[Any]) -> bool:
    """Tell whether every value is a whole number."""
    return bool(np.all(np.isfinite(values) & (values == np.floor(values))))
