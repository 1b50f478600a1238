"""The core for spiking members, which can learn from the rows that it answers."""

from amaranth import Cat, Const, Module, Signal, Value

from bitquorum.circuit.clocks import Clocks
from bitquorum.circuit.spiking.member import SpikingMember
from bitquorum.circuit.spiking.memory import spiking_members
from bitquorum.hdl.cores.answerer import Answerer
from bitquorum.hdl.cores.core import Core
from bitquorum.hdl.logic.buffer import Level, Queue
from bitquorum.hdl.logic.pipeline import Delayed, plus
from bitquorum.hdl.spiking.member import SpikingMemberCircuit
from bitquorum.hdl.spiking.schedule import Schedule


class SpikingCore(Core):
    """Runs one row at a time, in the same number of clocks whether or not it is learned.

    A row that has been accepted is always run to its end. So a reset drops its answer, but it is still learned whole.
    """

    def _admit(self, m: Module, accepted: Value, last_write: Value) -> None:
        """Drive `rows.ready`, which needs the members to be done and a place for the answer."""
        clocks, first = Clocks.of(self._ensemble), SpikingMember.of(self._ensemble.shape)
        is_full = Const(0, 1)
        if self._ensemble.backpressure:
            m.submodules.in_flight = in_flight = Level(threshold=clocks.depth, most=clocks.depth)
            m.d.comb += in_flight.up.eq(Delayed(m, accepted, "accepted", reset=True)[1])
            m.d.comb += in_flight.down.eq(Delayed(m, self.answers.valid & self.answers.ready, "taken", reset=True)[1])
            is_full = in_flight.reached
        until_last_write = clocks.encoding + first.neurons * (first.length + 1) + first.matching_clocks - 1
        is_done = Delayed(m, last_write, "written")[clocks.interval(first.length) - until_last_write - 1]
        waiting = Signal(init=1, reset_less=True)
        free = is_done | waiting & ~accepted
        m.d.sync += [waiting.eq(free), self.rows.ready.eq(free & ~is_full)]

    def elaborate(self, platform: object) -> Module:
        m, ensemble, members = Module(), self._ensemble, spiking_members(self._ensemble)
        shape = SpikingMember.of(ensemble.shape)
        accepted, clocks = self.rows.valid & self.rows.ready, Clocks.of(ensemble)
        row = Signal(self.rows.payload.shape(), reset_less=True)
        with m.If(accepted):
            m.d.sync += row.eq(self.rows.payload)
        m.submodules.schedule = schedule = Schedule(shape)
        front_end, starting = self._add_front_end(m, row), Delayed(m, accepted, "starting")
        m.d.comb += schedule.start.eq(starting[clocks.encoding])
        self._admit(m, accepted, schedule.step.last_write)

        circuits = [SpikingMemberCircuit(member) for member in members]
        for index, circuit in enumerate(circuits):
            m.submodules[f"member{index}"] = circuit
            m.d.comb += [
                circuit.codes.eq(front_end.codes),
                circuit.row.eq(Cat(row[name] for name in ensemble.learning_fields)),
            ]
            m.d.comb += [circuit.start.eq(starting[clocks.encoding + 1]), circuit.step.eq(schedule.step)]
        scores = Signal(self.probe.payload.shape())
        for circuit, own in zip(circuits, scores, strict=True):
            m.d.comb += (
                score.eq(plus(most, start))
                for score, most, start in zip(own, circuit.scores, self._starts, strict=True)
            )

        is_wanted = Signal()
        m.d.sync += is_wanted.eq(is_wanted | accepted)
        ended = Delayed(m, schedule.matched, "matched")[shape.matching_clocks + 2] & is_wanted
        m.submodules.answerer = answerer = Answerer(ensemble.voter, ensemble.scores, clocks.depth, stops_early=False)
        m.d.comb += [answerer.scores.eq(scores), answerer.ended.eq(ended), answerer.last.eq(ended)]
        m.d.comb += answerer.out_of_range.eq(front_end.out_of_range)
        m.d.comb += [self.probe.payload.eq(scores), self.probe.valid.eq(ended)]

        parts = Cat(circuit.memory for circuit in circuits)
        m.submodules.memory_queue = queue = Queue(len(parts), 1, clocks.depth)
        m.d.comb += [queue.data.eq(parts), queue.load.eq(ended), queue.release.eq(ended)]
        m.d.comb += [
            queue.pop.eq(self.answers.valid & self.answers.ready),
            answerer.answers.ready.eq(self.answers.ready),
        ]
        m.d.comb += [
            self.answers.payload.eq(Cat(answerer.answers.payload, queue.out, answerer.was_out_of_range)),
            self.answers.valid.eq(answerer.answers.valid),
        ]
        return m
