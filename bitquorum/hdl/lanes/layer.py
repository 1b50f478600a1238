"""One layer of lane neurons."""

from collections.abc import Mapping

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bitquorum.circuit.lanes.layer import Lane, Layer, Neuron
from bitquorum.hdl.logic import pipeline


def _lane(lane: Lane, streams: Mapping[int, Value], before: Mapping[int, Value], phases: int) -> Value:
    """Return the bit that a lane carries. `before[p]` is set while the phase is below `p`."""
    pieces = [
        (stop, streams[tap.stream] if tap.weight > 0 else ~streams[tap.stream]) for tap, _, stop in lane.windows()
    ]
    if lane.ones:
        pieces.append((lane.tapped + lane.ones, Const(1, 1)))
    bit = Const(0, 1)
    for stop, piece in reversed(pieces):
        bit = piece if stop == phases else Mux(before[stop], piece, bit)
    return bit


def _saturate(value: int) -> int:
    return max(-2, min(1, value))


def _signed(top: int) -> int:
    """Return the value of a state's top two bits."""
    return top - 2 * (top & 2)


def _tabled_state(m: Module, state: Value, count: Value, bias: int) -> Value:
    """Return the next state from truth tables. Each has four inputs at most, and so is one LUT for each bit."""
    # Adding the sign bit and taking 1 gives up 1 unless the state is negative.
    if len(state) == 2:
        return pipeline.table(
            Cat(state, count), 2, lambda n: _saturate(_signed(n & 3) + (n >> 1 & 1) + (n >> 2) + bias - 1)
        )
    # The lowest bit wraps, and its carry goes into the top two bits, which saturate. The constant is split to match.
    twos, odd = divmod(bias - 1, 2)
    if odd or len(count) < 2:
        low = pipeline.table(Cat(state[0], state[2], count), 3, lambda n: (n & 3).bit_count() + (n >> 2) + odd)
        low = pipeline.wire(m, low, "low")
        top = pipeline.table(Cat(state[1:], low[1:]), 2, lambda n: _saturate(_signed(n & 3) + (n >> 2) + twos))
    else:
        low = pipeline.compress(m, [state[0], state[2], count[0]])
        carries = Cat(state[1:], low[1], count[1])
        top = pipeline.table(carries, 2, lambda n: _saturate(_signed(n & 3) + (n >> 2).bit_count() + twos))
    return Cat(low[0], top)


def _drive(m: Module, lanes: list[Value], bias: int, name: str) -> Value:
    """Return the count plus the bias less 1, as a signed number, `count_clocks` after the lanes."""
    bits = 1 + max(-bias, len(lanes) + bias - 1).bit_length()
    if len(lanes) <= 4:
        return pipeline.register(m, pipeline.table(Cat(lanes), bits, lambda n: n.bit_count() + bias - 1), name)
    count = pipeline.count(m, lanes, name)
    return pipeline.table(count, bits, lambda n: n + bias - 1) if len(count) <= 4 else (count + (bias - 1))[:bits]


def _added_state(m: Module, state: Value, drive: Value) -> Value:
    """Return the next state from an adder. If the sum overflows, the top two bits saturate."""
    # The sign bit goes in as the carry.
    total = pipeline.wire(m, (Cat(1, state).as_signed() + Cat(state[-1], drive).as_signed())[1:], "total")
    low, high = total[: len(state) - 2], total[len(state) - 1 :]
    return Cat(low, Mux(high.all() | ~high.any(), total[len(low)], ~total[-1]), total[-1])


class LayerCircuit(wiring.Component):
    """One layer of one member.

    Ports
    -----
    streams: The streams that the layer reads, in the order of `reads`.
    phase: The layer's draw. It comes one clock before the streams that it applies to.
    clear: A hidden neuron whose bit is set starts afresh, and gives 0 in the next clock.
    out: Each neuron's stream, or its count in the last layer, `latency` clocks after `streams`.
    """

    def __init__(self, layer: Layer) -> None:
        self._layer = layer
        self.latency = layer.latency
        self.reads = sorted({tap.stream for neuron in layer.neurons for tap in neuron.taps()})
        each = 1 if layer.is_hidden else layer.lanes.bit_length()
        neurons = len(layer.neurons)
        ports = {"streams": In(len(self.reads)), "phase": In(layer.source.bits), "clear": In(neurons)}
        super().__init__(ports | {"out": Out(each * neurons)})

    def _neuron(self, m: Module, n: int, neuron: Neuron, lanes: list[Value]) -> Value:
        layer = self._layer
        if not layer.is_hidden:
            return pipeline.count(m, lanes, f"count{n}")
        state = Signal(signed(layer.state_bits), init=-1, reset_less=True, name=f"state{n}")
        if layer.steps_at_once:
            following = _tabled_state(m, state, pipeline.compress(m, lanes), neuron.bias)
        else:
            following = _added_state(m, state, _drive(m, lanes, neuron.bias, f"count{n}"))
        m.d.sync += state.eq(Mux(self.clear[n], (1 << len(state)) - 1, following))
        return ~state[-1]

    def elaborate(self, platform: object) -> Module:
        m, layer = Module(), self._layer
        lanes = [lane for neuron in layer.neurons for lane in neuron.lanes]
        edges = {stop for lane in lanes for _, _, stop in lane.windows()} | {lane.tapped + lane.ones for lane in lanes}
        before = {
            edge: pipeline.register(m, Const((1 << edge) - 1, layer.phases).bit_select(self.phase, 1), f"before{edge}")
            for edge in sorted(edges - {0, layer.phases})
        }
        streams = dict(zip(self.reads, self.streams, strict=True))
        outs = []
        for n, neuron in enumerate(layer.neurons):
            bits = Cat(_lane(lane, streams, before, layer.phases) for lane in neuron.lanes)
            outs.append(self._neuron(m, n, neuron, list(pipeline.register(m, bits, f"lanes{n}"))))
        m.d.comb += self.out.eq(Cat(outs))
        return m
