"""Slants, which are sums of a few inputs."""

import numpy as np

from bitquorum.circuit.stages.slants import SlantBank
from bitquorum.circuit.words import Codes


def with_slants(bank: SlantBank, codes: Codes) -> Codes:
    """Return the codes, followed by a column for each slant."""
    if not bank.slants:
        return codes
    values = np.empty((len(codes), len(bank.slants)), np.uint16 if max(bank.all_widths) <= 16 else np.int64)
    for number, slant in enumerate(bank.slants):
        total = np.full(len(codes), bank.offset(slant))
        for term in slant:
            shifted = codes[:, term.input].astype(np.int64) >> max(0, term.shift) << max(0, -term.shift)
            total += -shifted if term.is_subtracted else shifted
        values[:, number] = total
    return np.hstack([codes, values])
