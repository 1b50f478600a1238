"""One member: sources, encoders, layers and score counters."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.hdl.encoder import Encoders
from bitquorum.hdl.neuron import Neurons
from bitquorum.hdl.pipeline import Delayed
from bitquorum.hdl.source import Draws, Masks
from bitquorum.spec import clocks
from bitquorum.spec.ensemble import Ensemble
from bitquorum.spec.member import Member
from bitquorum.spec.source import Source


def accumulate(m: Module, count: Value, idle: Value, bits: int, name: str) -> Signal:
    """The sum of `count` over a pass. It is final in the first clock of `idle`, and 0 after it."""
    total = Signal(bits, reset_less=True, name=name)
    m.d.sync += total.eq(Mux(idle, 0, total + count))
    return total


class MemberCircuit(wiring.Component):
    """Runs one tick in each clock that is not `idle`, with the control signals of `hdl.sequencer.Sequencer`.

    A tick's `counts` come `clocks.member_clocks` later, and `scores` include them one clock after that. `codes` is
    read in each tick's clock and the next.
    """

    codes: Signal
    idle: Signal
    ticks: Signal
    begins: Signal
    final: Signal
    counts: Signal
    scores: Signal

    def __init__(self, ensemble: Ensemble, member: Member) -> None:
        self._ensemble, self._member = ensemble, member
        super().__init__(
            {
                "codes": In(ensemble.inputs * ensemble.bits),
                "idle": In(1),
                "ticks": In(ensemble.length.bit_length()),
                "begins": In(1),
                "final": In(1),
                "counts": Out(ensemble.outputs * member.layers[-1].lanes.bit_length()),
                "scores": Out(ensemble.outputs * ensemble.score_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, ensemble, member = Module(), self._ensemble, self._member
        idle, begins = Delayed(m, self.idle, "idle", reset=True, init=1), Delayed(m, self.begins, "begins", reset=True)
        ticks, final = Delayed(m, self.ticks, "ticks"), Delayed(m, self.final, "final")

        def drawn(source: Source, at: int, name: str) -> Draws:
            m.submodules[name] = draws = Draws(source, ensemble.passes, len(self.ticks))
            m.d.comb += [draws.idle.eq(idle[at]), draws.ticks.eq(ticks[at])]
            m.d.comb += [draws.begins.eq(begins[at]), draws.final.eq(final[at])]
            return draws

        if member.dropout:
            m.submodules.masks = masks = Masks(member.dropout, member.hidden)
            m.d.comb += [masks.begins.eq(self.begins), masks.final.eq(self.final)]

        def clear(span: range, at: int) -> Value:
            if not member.dropout:
                return idle[at].replicate(len(span))
            # A dropped neuron is one that is never let out of its clear.
            cleared = Signal(len(span), init=-1, reset_less=True)
            stopped, beginning = idle[at - 1], begins[at - 1]
            with m.If(stopped):
                m.d.sync += cleared.eq(-1)
            with m.Elif(beginning):
                m.d.sync += cleared.eq(masks.dropped[span.start - member.inputs : span.stop - member.inputs])
            return cleared

        m.submodules.encoders = encoders = Encoders(member.inputs, ensemble.bits)
        m.d.comb += [encoders.codes.eq(self.codes), encoders.draw.eq(drawn(member.source, 0, "input_source").coming)]
        now = clocks.ENCODER
        groups = [(range(member.inputs), Delayed(m, encoders.streams, "inputs"), now)]
        for index, (layer, span) in enumerate(zip(member.layers, member.spans(), strict=True)):
            m.submodules[f"layer{index}"] = neurons = Neurons(layer)
            # A stream that skips layers waits, so that every lane sees the same tick.
            read = (past[now - at][n - group.start] for n in neurons.reads for group, past, at in groups if n in group)
            m.d.comb += neurons.streams.eq(Cat(read))
            m.d.comb += neurons.phase.eq(drawn(layer.source, now - 1, f"phase_source{index}").draw)
            now += clocks.layer_clocks(layer)
            if layer.state_bits:
                m.d.comb += neurons.clear.eq(clear(span, now - 1))
                groups.append((span, Delayed(m, neurons.out, f"hidden{index}"), now))

        width, stopped = len(self.counts) // ensemble.outputs, idle[now]
        scores = (
            accumulate(m, neurons.out.word_select(c, width), stopped, ensemble.score_bits, f"score{c}")
            for c in range(ensemble.outputs)
        )
        m.d.comb += [self.counts.eq(neurons.out), self.scores.eq(Cat(scores))]
        return m
