"""Proofs that a core keeps the stream rules, and that no answer is lost, repeated or reordered."""

from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from amaranth import Cat, Module, Mux, Signal, signed

from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.table.member import TableMember
from bitquorum.circuit.vote.classes import ParallelVote, SerialVote
from bitquorum.hdl.cores.ensemble import core_of
from bitquorum.hdl.cores.sequencer import Sequencer
from bitquorum.hdl.cores.streaming import StreamingCore
from bitquorum.hdl.logic.buffer import Buffer, Level, Queue
from bitquorum.hdl.logic.pipeline import Delayed
from bitquorum.model.ensemble import Model
from tests.proofs.monitors import Monitor, Scoreboard, lasts_at_most, stays_until_taken, unless_ever
from tests.proofs.prover import holds, holds_by_induction, sabotage


def echo(length, voter):
    """An ensemble whose class is its one bit of input. Any loss or change of order then shows in some run."""
    member = TableMember(
        inputs=1, code_bits=1, input_sources=(), comparators=[(0, 0)], layers=[[((0,), 0b01), ((0,), 0b10)]],
        addends=[[(0, 0)], [(1, 0)]],
    )  # fmt: skip
    return Ensemble(members=[member], passes=1, length=length, voter=voter(majority=True, weights=(1,), review_votes=0))


def one_answer_for_each_row(ensemble, m, core):
    clocks, rows, answers = Clocks.of(ensemble), core.rows, core.answers
    if_0, if_1 = ensemble.pack_answers(Model(ensemble).answer(np.array([[0], [1]], np.uint16)))
    inside = Scoreboard(m, rows.valid & rows.ready, rows.payload, answers.valid & answers.ready, clocks.depth)
    expected = Mux(inside.oldest, int.from_bytes(if_1, "little"), int.from_bytes(if_0, "little"))
    return [
        stays_until_taken(m, answers.valid, answers.ready, answers.payload),
        ~answers.valid | (inside.count > 0) & (Cat(answers.payload) == expected),
        inside.count <= clocks.depth,
        lasts_at_most(m, (inside.count > 0) & ~answers.valid, clocks.max_latency),
    ]


def sequenced_core_holds(folder):
    """This proof is bounded. Its clocks are enough to fill the core, refuse a row, and empty it again."""
    ensemble = echo(6, SerialVote)
    return holds(Monitor(core_of(ensemble), partial(one_answer_for_each_row, ensemble)), folder, clocks=42)


def first_in_first_out(depth, m, buffer):
    written, words = buffer.written, buffer.words
    inside = Scoreboard(m, written.valid, written.payload, words.valid & words.ready, depth)
    rules = [
        stays_until_taken(m, words.valid, words.ready, words.payload),
        ~words.valid | (inside.count > 0) & (words.payload == inside.oldest),
        lasts_at_most(m, (inside.count > 0) & ~words.valid, Buffer.latency - 1),
    ]
    return unless_ever(m, inside.count > depth, rules)


def buffer_holds(folder):
    return holds(Monitor(Buffer(1, 3), partial(first_in_first_out, 3)), folder)


def counts_to(threshold, most, m, level):
    count = Signal(range(most + 2))
    m.d.sync += count.eq(count + level.up - level.down)
    return unless_ever(m, count > most, [level.reached == (count >= threshold)])


def level_holds(folder):
    return holds(Monitor(Level(10, 12), partial(counts_to, 10, 12)), folder)


def streaming_core_holds(folder):
    """The buffer and the count of rows have proofs of their own, so plain counters take their places here.

    What is left to prove is that each row's answer is written once, in order, and never into a full buffer.
    """
    ensemble = echo(1, ParallelVote)
    clocks, was_written, word = Clocks.of(ensemble), Signal(), Signal()
    stored, in_flight, coming_change = Signal(5), Signal(5), Signal(signed(2))

    def plain_level(level, platform):
        m = Module()
        m.d.comb += [coming_change.eq(level.up - level.down), level.reached.eq(in_flight >= level._threshold)]
        m.d.sync += in_flight.eq(in_flight + coming_change)
        return m

    def counting(buffer, platform):
        m = Module()
        m.d.sync += stored.eq(stored + was_written - (buffer.words.valid & buffer.words.ready))
        m.d.comb += [was_written.eq(buffer.written.valid), word.eq(buffer.written.payload)]
        m.d.comb += buffer.words.valid.eq(stored > 0)
        return m

    def rules(m, core):
        delay, inside = clocks.max_latency - Buffer.latency, Signal.like(stored)
        accepted = Delayed(m, core.rows.valid & core.rows.ready, "accepted", reset=True)
        m.d.sync += inside.eq(inside + accepted[0] - (core.answers.valid & core.answers.ready))
        return [
            was_written == accepted[delay],
            ~was_written | (word == Delayed(m, Cat(core.rows.payload), "code")[delay]),
            inside == stored + sum(accepted[k] for k in range(1, delay + 1)),
            inside == in_flight + coming_change,
            inside <= clocks.depth,
        ]

    with patch.object(Buffer, "elaborate", counting), patch.object(Level, "elaborate", plain_level):
        return holds_by_induction(Monitor(core_of(ensemble), rules), folder)


@pytest.mark.parametrize("proof", [sequenced_core_holds, streaming_core_holds, buffer_holds, level_holds])
def test_answers_wait_until_taken_and_none_is_lost_repeated_or_reordered(proof, tmp_path):
    assert proof(tmp_path)


DAMAGE = {
    "withdrawn": (sequenced_core_holds, Queue, "elaborate", "else self.pop", "else 1"),
    "repeated": (sequenced_core_holds, Queue, "elaborate", "else self.pop", "else 0"),
    "lost": (sequenced_core_holds, Sequencer, "_is_full", "return places[-1]", "return places[-1] & 0"),
    "one row too many": (streaming_core_holds, StreamingCore, "_admit", "CREDIT_CLOCKS + 1", "CREDIT_CLOCKS + 2"),
    "miscounted": (level_holds, Level, "elaborate", "self.up ^ self.down", "self.up | self.down"),
    "changed": (buffer_holds, Buffer, "elaborate", "with m.If(moving)", "with m.If(1)"),
    "reordered": (buffer_holds, Buffer, "elaborate", "leap(order, head)", "leap(order, leap(order, head))"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_these_proofs_fail_on_a_broken_core(name, tmp_path, monkeypatch):
    proof, *damage = DAMAGE[name]
    sabotage(monkeypatch, *damage)
    assert not proof(tmp_path)
