"""The multilinear extension of lookup tables and its gradients, as compiled loops.

A table is a binary tree of multiplexers. The root is node 1, node `n` chooses between nodes `2n` and `2n + 1`, and the
leaves are the table's entries. Given densities in place of bits, each multiplexer interpolates. Given bits and entries
that are all 0 or 1, the result is exactly the circuit's.

Streams have the shape (streams, samples). The innermost loops run over the samples, so that they are vectorised.
"""

import numpy as np
from numpy.typing import NDArray

from bitquorum.jit import njit

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

_BLOCK = 256
"""The nodes of one table for this many samples stay in a processor's first cache."""


@njit(fastmath=True, nogil=True)
def _fill_tree(entries: Floats, pins: Indices, streams: Floats, start: int, nodes: Floats) -> None:
    """Work out each multiplexer of one table, from the leaves to the root, for the samples from `start` on."""
    stop = start + nodes.shape[1]
    first = len(entries) // 2
    select = streams[pins[0], start:stop]
    for pair in range(first):
        node, entry, rise = nodes[first + pair], entries[2 * pair], entries[2 * pair + 1] - entries[2 * pair]
        for sample in range(len(select)):
            node[sample] = entry + select[sample] * rise
    for pin in pins[1:]:
        first //= 2
        select = streams[pin, start:stop]
        for number in range(first, 2 * first):
            node, low, high = nodes[number], nodes[2 * number], nodes[2 * number + 1]
            for sample in range(len(select)):
                node[sample] = low[sample] + select[sample] * (high[sample] - low[sample])


@njit(fastmath=True, nogil=True)
def look_up(entries: Floats, pins: Indices, streams: Floats) -> Floats:
    """Return the stream of each table. `entries` and `pins` have a row for each table."""
    samples = streams.shape[1]
    outputs = np.empty((len(pins), samples), np.float32)
    nodes = np.empty((entries.shape[1], _BLOCK), np.float32)
    for table in range(len(pins)):
        for start in range(0, samples, _BLOCK):
            _fill_tree(entries[table], pins[table], streams, start, nodes)
            output, root = outputs[table, start : start + _BLOCK], nodes[1]
            for sample in range(len(output)):
                output[sample] = root[sample]
    return outputs


@njit(fastmath=True, nogil=True)
def gradients(entries: Floats, pins: Indices, streams: Floats, on_outputs: Floats) -> tuple[Floats, Floats]:
    """Return the gradients on the entries, and on the pins with shape (tables, pins, samples)."""
    (tables, fan_in), samples = pins.shape, streams.shape[1]
    on_entries = np.empty_like(entries)
    on_pins = np.zeros((tables, fan_in, samples), np.float32)
    nodes = np.empty((entries.shape[1], samples), np.float32)
    on_nodes = np.empty_like(nodes)
    for table in range(tables):
        _fill_tree(entries[table], pins[table], streams, 0, nodes)
        for sample in range(samples):
            on_nodes[1, sample] = on_outputs[table, sample]
        first = 1
        for pin in range(fan_in - 1, 0, -1):
            select, on_pin = streams[pins[table, pin]], on_pins[table, pin]
            for number in range(first, 2 * first):
                on_node, low, high = on_nodes[number], nodes[2 * number], nodes[2 * number + 1]
                on_low, on_high = on_nodes[2 * number], on_nodes[2 * number + 1]
                for sample in range(samples):
                    on_pin[sample] += on_node[sample] * (high[sample] - low[sample])
                for sample in range(samples):
                    share = on_node[sample] * select[sample]
                    on_low[sample], on_high[sample] = on_node[sample] - share, share
            first *= 2
        select, on_pin = streams[pins[table, 0]], on_pins[table, 0]
        for pair in range(first):
            on_node, rise = on_nodes[first + pair], entries[table, 2 * pair + 1] - entries[table, 2 * pair]
            on_both = on_odd = np.float32(0)
            for sample in range(samples):
                on_pin[sample] += on_node[sample] * rise
                on_both += on_node[sample]
                on_odd += on_node[sample] * select[sample]
            on_entries[table, 2 * pair], on_entries[table, 2 * pair + 1] = on_both - on_odd, on_odd
    return on_entries, on_pins


@njit(fastmath=True, nogil=True)
def on_streams(on_pins: Floats, pins: Indices, streams: int) -> Floats:
    """Return the gradient on each stream, which is the sum of the gradients on the pins that read it."""
    total = np.zeros((streams, on_pins.shape[2]), np.float32)
    for table, pin in np.ndindex(pins.shape):
        on_stream, on_pin = total[pins[table, pin]], on_pins[table, pin]
        for sample in range(len(on_pin)):
            on_stream[sample] += on_pin[sample]
    return total
