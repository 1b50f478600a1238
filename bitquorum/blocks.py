"""The parts of a core, each usable alone in an Amaranth design.

Every block is a component in the `sync` domain that takes plain arguments. Its `model` gives with numpy what its
outputs give, tick by tick and without the `latency`.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np
from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import ArrayLike, NDArray

from bitquorum.circuit import source
from bitquorum.circuit.lanes.layer import Layer, Neuron, Tap
from bitquorum.circuit.scores import ScoreFormat
from bitquorum.circuit.stages.tables import LookupTable
from bitquorum.circuit.vote.classes import ParallelVote
from bitquorum.errors import InputError
from bitquorum.hdl.lanes.encoder import Encoders
from bitquorum.hdl.lanes.layer import LayerCircuit
from bitquorum.hdl.logic.layouts import array
from bitquorum.hdl.logic.pipeline import Delayed, register
from bitquorum.hdl.source import leap
from bitquorum.hdl.stages.tables import look_up
from bitquorum.hdl.vote.parallel import ParallelVoteCircuit
from bitquorum.model.lanes import encoder
from bitquorum.model.lanes.layer import fired, lane_table
from bitquorum.model.lanes.ticks import count_lanes
from bitquorum.model.source import walk
from bitquorum.model.stages.tables import TableLayer
from bitquorum.model.vote.classes import VoteModel
from bitquorum.settings import limits
from bitquorum.train.lanes.packing import pack
from bitquorum.train.sources import draw_sources

__all__ = ["Encoder", "LaneNeuron", "Lfsr", "MajorityVoter", "TableNeuron"]


class Lfsr(wiring.Component):
    """A maximal-length linear-feedback shift register, which gives one draw in each tick.

    The state shifts by `bits` places or more in each tick, so that successive draws share no bits.

    Parameters
    ----------
    width: The bits of state, from 5 to 16, or 31. The period is ``2**width - 1``.
    bits: The width of a draw. By default it is the whole state.
    seed: The state after a reset. It must not be 0.

    Ports
    -----
    enable: While this is set, each clock is a tick. It is set if it is left unconnected.
    draw: The lowest bits of the state.
    """

    latency = 0

    def __init__(self, width: int, bits: int | None = None, seed: int = 1) -> None:
        self.bits, self._seed = width if bits is None else bits, seed
        if width not in source.WIDTHS or not 1 <= self.bits <= width or not 1 <= seed < 2**width:
            raise InputError(
                f"an LFSR has a width of {', '.join(map(str, source.WIDTHS))}, draws that are no wider, "
                "and a seed from 1 to 2**width - 1"
            )
        self._lfsr = source.Lfsr.maximal(width, self.bits)
        super().__init__({"enable": In(1, init=1), "draw": Out(self.bits)})

    def elaborate(self, platform: object) -> Module:
        m, state = Module(), Signal(self._lfsr.width, init=self._seed)
        with m.If(self.enable):
            m.d.sync += state.eq(leap(self._lfsr, state))
        m.d.comb += self.draw.eq(state)
        return m

    def model(self, ticks: int) -> NDArray[np.int64]:
        """Return the first `ticks` draws after a reset."""
        return np.asarray(walk(self._lfsr, np.array([self._seed]), ticks)[0, :ticks] % 2**self.bits)


class Encoder(wiring.Component):
    """Turns a code into a stream in which the share of ones is ``code / 2**bits``.

    Parameters
    ----------
    bits: The width of the code and of a draw, from 1 to 12.

    Ports
    -----
    code: The number. The stream follows a change of it within `latency` clocks.
    draw: A random number for each tick, as from an `Lfsr`.
    stream: One bit, `latency` clocks after its draw.
    """

    latency = Encoders.latency + 1

    def __init__(self, bits: int) -> None:
        if not 1 <= bits <= 12:
            raise InputError(f"an encoder has from 1 to 12 bits, not {bits}")
        super().__init__({"code": In(bits), "draw": In(bits), "stream": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.encoders = encoders = Encoders(1, len(self.code))
        m.d.comb += [encoders.codes.eq(self.code), encoders.draw.eq(self.draw), self.stream.eq(encoders.streams)]
        return m

    def model(self, code: int, draws: ArrayLike) -> NDArray[np.int8]:
        """Return the stream's bit for each draw."""
        picked = encoder.planes(np.array([[code]], np.uint16), len(self.code))[:, 0, 0]
        return np.asarray(picked[encoder.choices(np.asarray(draws))])


def _neuron(weights: Sequence[float], bias: float, phases: int) -> Neuron:
    taps = [Tap(stream, round(weight * phases)) for stream, weight in enumerate(weights) if round(weight * phases)]
    # A negative weight inverts its stream, which adds the weight's size to the sum.
    constant = round(bias * phases) - sum(-tap.weight for tap in taps if tap.weight < 0)
    whole = min(0, constant // phases)
    ones = constant - whole * phases
    lanes = max(1, -whole, ceil((sum(abs(tap.weight) for tap in taps) + ones) / phases))
    if not taps or lanes > limits.LANES:
        raise InputError(
            f"the sizes of a neuron's weights and bias must add up to between 1/{phases} and {limits.LANES}"
        )
    return Neuron(lanes=pack(taps, ones, lanes, phases), bias=whole)


class LaneNeuron(wiring.Component):
    """Gives a stream whose density is ``clip(weights @ densities + bias, 0, 1)``.

    Parameters
    ----------
    weights: One for each input stream. Each is rounded to a multiple of ``2**-phase_bits``, and so is the bias.
    bias: This is added to the weighted sum.
    phase_bits: The width of `phase`, from 1 to 6.
    state_bits: The bits in which the neuron carries its sum from tick to tick, from 2 to 10. Too few bias the result.

    Ports
    -----
    streams: One bit of each input in each tick.
    phase: A random number for each tick. It must not come from the source that made the streams.
    clear: A clock in which this is set is no tick, and the neuron starts afresh. So does a reset.
    stream: The neuron's bit, `latency` clocks after its tick.
    """

    def __init__(self, weights: Sequence[float], bias: float = 0, phase_bits: int = 4, state_bits: int = 5) -> None:
        if not 1 <= phase_bits <= 6 or not 2 <= state_bits <= 10:
            raise InputError("a neuron has from 1 to 6 bits of phase, and from 2 to 10 bits of state")
        # A layer takes only its width from this source, since the phases come in on a port.
        (unused,) = draw_sources("lfsr", [phase_bits], 2, 1, np.random.default_rng(0))
        self._layer = Layer(source=unused, neurons=(_neuron(weights, bias, 2**phase_bits),), state_bits=state_bits)
        self.latency = 1 + self._layer.latency
        super().__init__({"streams": In(len(weights)), "phase": In(phase_bits), "clear": In(1), "stream": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.layer = layer = LayerCircuit(self._layer)
        m.d.comb += [
            layer.streams.eq(register(m, Cat(self.streams[number] for number in layer.reads), "streams")),
            layer.phase.eq(self.phase),
            layer.clear.eq(Delayed(m, self.clear, "clear", reset=True, init=1)[layer.latency]),
            self.stream.eq(layer.out),
        ]
        return m

    def model(self, streams: ArrayLike, phases: ArrayLike) -> NDArray[np.int8]:
        """Return the bit of each tick after a clear, from bits of shape (inputs, ticks) and each tick's phase."""
        layer, bits = self._layer, np.asarray(streams, np.int8)
        with_zero = np.vstack([bits, np.zeros_like(bits[:1])])
        table, drives = lane_table(layer, len(bits))[:, :, 0], np.empty((bits.shape[1], 1), np.int8)
        for tick, phase in enumerate(np.asarray(phases)):
            count_lanes(with_zero[:, tick, None], table[phase], layer.neurons[0].bias, drives[tick])
        return fired(drives, layer.state_bits)[:, 0]


class TableNeuron(wiring.Component):
    """A lookup table and a flip-flop.

    Parameters
    ----------
    entries: A 0 or a 1 for each of the 4, 8, 16, 32 or 64 patterns on the pins. Pin 0 is a pattern's lowest bit.

    Ports
    -----
    streams: One bit for each pin.
    stream: The entry for those bits, `latency` clocks later.
    """

    latency = 1

    def __init__(self, entries: ArrayLike) -> None:
        bits = np.ravel(entries).tolist()
        pins = len(bits).bit_length() - 1
        if pins not in limits.PINS or len(bits) != 2**pins or not set(bits) <= {0, 1}:
            raise InputError("a table has 4, 8, 16, 32 or 64 entries, each of which is 0 or 1")
        self._table = LookupTable(tuple(range(pins)), sum(int(bit) << place for place, bit in enumerate(bits)))
        super().__init__({"streams": In(pins), "stream": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.sync += self.stream.eq(look_up(self._table, self.streams))
        return m

    def model(self, streams: ArrayLike) -> NDArray[np.int8]:
        """Return the bit of each tick, from bits of shape (pins, ticks)."""
        return np.asarray(TableLayer([self._table]).look_up(np.asarray(streams, np.int8))[0])


class MajorityVoter(wiring.Component):
    """Finds the class with the most votes, for new scores in every clock.

    Each member votes for the class of its highest score. Among classes with equal votes the highest sum of scores
    wins. Any other tie goes to the lower class.

    Parameters
    ----------
    members, classes: How many there are.
    score_bits: The width of a score. With 1, a member simply sets the bit of the class that it votes for.

    Ports
    -----
    scores: An array, indexed as ``scores[member][class]``.
    winner, votes: The class and its votes, `latency` clocks later.
    """

    def __init__(self, members: int, classes: int, score_bits: int = 1) -> None:
        if not (1 <= members <= limits.MEMBERS and 2 <= classes <= limits.CLASSES and 1 <= score_bits <= 24):
            raise InputError(
                f"a voter has from 1 to {limits.MEMBERS} members, 2 to {limits.CLASSES} classes and 1 to 24 score bits"
            )
        self._voter = ParallelVote(majority=True, weights=(1,) * members, review_votes=0)
        self._sizes = sizes = ScoreFormat(1, members, classes, top_count=2**score_bits - 1, length=1)
        self.latency = self._voter.latency(sizes)
        outputs = {"winner": Out(sizes.class_bits), "votes": Out(members.bit_length())}
        super().__init__({"scores": In(array(score_bits, members, classes))} | outputs)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.vote = vote = ParallelVoteCircuit(self._voter, self._sizes)
        m.d.comb += vote.scores[0].eq(self.scores)
        m.d.comb += [self.winner.eq(vote.verdict["class"]), self.votes.eq(vote.verdict.votes)]
        return m

    def model(self, scores: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return each row's winner and its votes, from scores of shape (rows, members, classes)."""
        of_one_pass = np.asarray(scores, np.int64)[:, None]
        answers = VoteModel(self._voter).decide(of_one_pass, np.ones((len(of_one_pass), 1), np.int64))
        return answers.class_, answers.votes
