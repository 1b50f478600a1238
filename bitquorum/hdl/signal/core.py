"""The core for signals, which takes a sample in every clock and answers once in each stride."""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value

from bitquorum.circuit.clocks import TAP_CLOCKS, Clocks
from bitquorum.circuit.ensemble import Ensemble
from bitquorum.circuit.signal.path import SignalPath
from bitquorum.circuit.signal.sums import WindowSums
from bitquorum.circuit.vote.running import RunningVote
from bitquorum.hdl.cores.core import Core
from bitquorum.hdl.front_end import FrontEndCircuit
from bitquorum.hdl.kinds import voter_circuit_of
from bitquorum.hdl.logic.buffer import Level
from bitquorum.hdl.logic.pipeline import Delayed, table
from bitquorum.hdl.signal.sums import WindowSumsCircuit
from bitquorum.hdl.signal.taps import Taps
from bitquorum.hdl.stages.delays import Counter
from bitquorum.hdl.vote.running import RunningVoteCircuit
from bitquorum.hdl.vote.voter import flagged


class _Events(NamedTuple):
    """The past of the samples being accepted: of all, of those that end a frame, and of those that end a stride."""

    sample: Delayed
    tick: Delayed
    stride: Delayed


class SignalCore(Core):
    """The filters move on with each sample, and all after them is a pipeline that never stalls.

    A row is one sample. Only the one that ends a stride can be made to wait, until there is room for its answer.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        self._path, self._sums = SignalPath.of(ensemble.signal), WindowSums.of(ensemble)
        self._counted = TAP_CLOCKS + ensemble.shape.latency
        self._scored = self._counted + self._sums.latency
        self._decided = self._scored + ensemble.voter.latency(ensemble.scores)
        super().__init__(ensemble)

    def _admit(self, m: Module, is_dropped: Value) -> _Events:
        """Drive `rows.ready`. `is_dropped` pulses for each stride that gets no answer."""
        path, accepted = self._path, self.rows.valid & self.rows.ready
        in_frame = Counter(m, path.bank.frame, accepted, "in_frame")
        in_stride = Counter(m, path.stride // path.bank.frame, accepted & in_frame.is_last, "in_stride")
        ends_stride, is_full = in_frame.is_last & in_stride.is_last, Const(0, 1)
        if self._ensemble.backpressure:
            depth = Clocks.of(self._ensemble).depth
            m.submodules.in_flight = in_flight = Level(threshold=depth, most=depth)
            is_taken, is_full = self.answers.valid & self.answers.ready, in_flight.reached
            m.d.comb += [in_flight.up.eq(accepted & ends_stride), in_flight.down.eq(is_taken | is_dropped)]
        m.d.comb += self.rows.ready.eq(~(ends_stride & is_full))
        events = accepted, accepted & in_frame.is_last, accepted & ends_stride
        return _Events(
            *(Delayed(m, each, name, reset=True) for each, name in zip(events, _Events._fields, strict=True))
        )

    def _has_whole_window(self, m: Module, is_decided: Value) -> Value:
        """Say whether the stride that is being decided has a whole window behind it, since the reset."""
        if self._path.overlap == 1:
            return Const(1, 1)
        is_whole = Signal(name="is_whole")
        with m.If(is_decided & Counter(m, self._path.overlap - 1, is_decided, "first_strides").is_last):
            m.d.sync += is_whole.eq(1)
        return is_whole

    def _out_of_range(self, m: Module, front_end: FrontEndCircuit, events: _Events) -> Value:
        """Say, when a window is decided, whether any of its samples was out of range."""
        checked, overlap = 1 + front_end.latency, self._path.overlap
        in_stride, windows_left = Signal(name="outside"), Signal(range(overlap + 1), name="windows_outside")
        is_outside = in_stride | events.sample[checked] & front_end.out_of_range
        m.d.sync += in_stride.eq(is_outside & ~events.stride[checked])
        fewer = (
            table(windows_left, len(windows_left), lambda left: max(0, left - 1))
            if overlap < 16
            else windows_left - windows_left.any()
        )
        with m.If(events.stride[checked]):
            m.d.sync += windows_left.eq(Mux(is_outside, overlap, fewer))
        # The count stays for a stride, so it needs no delay unless the verdict takes longer than that.
        return Delayed(m, windows_left.any(), "outside")[max(0, self._decided - checked - self._path.stride)]

    def _scores(self, m: Module, words: Value, events: _Events) -> Value:
        m.submodules.taps = taps = Taps(self._path)
        m.submodules.sums = sums = WindowSumsCircuit(self._sums)
        m.d.comb += [taps.words.eq(words), taps.step.eq(events.sample[1]), taps.tick.eq(events.tick[1])]
        for index, counts in enumerate(sums.counts):
            member = self._add_member(m, index)
            m.d.comb += [member.codes.eq(taps.taps), counts.eq(member.counts)]
        m.d.comb += [sums.tick.eq(events.tick[self._counted]), sums.ends.eq(events.stride[self._counted])]
        return sums.scores

    def _voted(self, m: Module, scores: Value, events: _Events) -> dict[str, Value]:
        """Return the verdict, the scores and any choices of a window, in the clock in which it is decided."""
        voter, sizes = self._ensemble.voter, self._ensemble.scores
        if isinstance(voter, RunningVote):
            m.submodules.voter = running = RunningVoteCircuit(voter, sizes)
            m.d.comb += [running.scores.eq(scores), running.start.eq(events.stride[self._scored - 1])]
            pasts = [Delayed(m, own.as_value(), "scores") for own in scores]
            in_order = Cat(past[running.latency - output] for past in pasts for output in range(sizes.outputs))
            return {"verdict": running.verdict, "score": in_order, "choice": running.choices}
        m.submodules.voter = circuit = voter_circuit_of(voter, sizes, self._loaded)
        m.d.comb += circuit.scores.eq(scores)
        results = circuit.pass_results() | {"score": (scores, 0)}
        waiting = {
            name: Delayed(m, Value.cast(each), name)[circuit.latency - at] for name, (each, at) in results.items()
        }
        return {"verdict": circuit.verdict, **waiting}

    def elaborate(self, platform: object) -> Module:
        m, is_dropped, row = Module(), Signal(), Signal(self.rows.payload.shape().size, reset_less=True)
        events = self._admit(m, is_dropped)
        with m.If(self.rows.valid):
            m.d.sync += row.eq(self.rows.payload)
        front_end = self._add_front_end(m, row)
        results = self._voted(m, self._scores(m, front_end.codes, events), events)

        is_decided, outside = events.stride[self._decided], self._out_of_range(m, front_end, events)
        is_answer = is_decided & self._has_whole_window(m, is_decided)
        m.d.comb += [is_dropped.eq(is_decided & ~is_answer), self.probe.valid.eq(is_answer)]
        m.d.comb += self.probe.payload.eq(results["score"])
        answer = Signal(self.answers.payload.shape())
        m.d.comb += [answer.as_value().eq(flagged(results["verdict"], outside)), answer["out_of_range"].eq(outside)]
        m.d.comb += [answer[name].eq(results[name]) for name, _ in answer.shape() if name in results]
        self._offer(m, answer, is_answer, Clocks.of(self._ensemble).depth)
        return m
