"""Compiles `core.h` into a library, with checks for undefined behaviour, and calls it."""

import ctypes
import subprocess
import sys

import numpy as np

from bitquorum.circuit.buses import RegisterMap
from bitquorum.data.encoding import encode
from bitquorum.export.header import header

CC = sys.executable, "-m", "ziglang", "cc"
"""Clang, from a wheel, so that the machine needs no compiler of its own."""
STRICT = "-Wall", "-Wextra", "-Werror"


class Band(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_double) for name in ("value", "low", "high"))


class Firmware:
    def __init__(self, trained, folder):
        self.trained, self._map = trained, RegisterMap.of(trained.ensemble)
        (folder / "core.c").write_text(header(trained).replace("static inline ", ""))
        checks = "-fsanitize=undefined", "-fsanitize-trap=undefined", "-shared", "-fPIC"
        subprocess.run([*CC, "-std=c99", *STRICT, *checks, "core.c", "-o", "core.so"], cwd=folder, check=True)
        self.library = ctypes.CDLL(folder / "core.so")

    def call(self, name, returns, *arguments):
        function = getattr(self.library, f"bitquorum_core_{name}")
        function.restype = returns
        return function(*(each.ctypes if isinstance(each, np.ndarray) else each for each in arguments))

    def _encoded(self, suffix, *values):
        row = np.full(self._map.row_words, 0xDEADBEEF, "<u4")
        is_out_of_range = self.call(f"encode{suffix}", ctypes.c_int, *values, row)
        return int.from_bytes(row, "little"), is_out_of_range, self.call(f"unfamiliar{suffix}", ctypes.c_int, *values)

    def encode(self, values):
        """Each row's word, and whether it is out of range and unfamiliar."""
        return [self._encoded("", row) for row in np.ascontiguousarray(values, np.float64)]

    def encode_fixed(self, digits, decimals):
        pairs = zip(np.ascontiguousarray(digits, np.int32), np.ascontiguousarray(decimals, np.int8), strict=True)
        return [self._encoded("_fixed", *pair) for pair in pairs]

    def host(self, values):
        rows = encode(values, self.trained.encoding)
        words = [int.from_bytes(each, "little") for each in self.trained.ensemble.pack_rows(rows.words)]
        return list(zip(words, rows.out_of_range.tolist(), rows.unfamiliar.tolist(), strict=True))

    def words(self, answers):
        padded = (each.ljust(4 * self._map.answer_words, b"\0") for each in self.trained.ensemble.pack_answers(answers))
        return [np.frombuffer(each, "<u4") for each in padded]

    def bands(self, answers, unfamiliar, target=0):
        bands = (self.call("value", Band, answer, target, int(unfamiliar)) for answer in self.words(answers))
        return np.array([(each.value, each.low, each.high) for each in bands])
