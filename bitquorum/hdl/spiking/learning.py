"""What learning does to one neuron's weights and threshold."""

from amaranth import Cat, Mux, Value

from bitquorum.circuit.spiking.member import SpikingMember


def stepped(weight: Value, input_spike: Value, weight_spike: Value, fires: Value) -> Value:
    """Return the weight one higher if only its input spiked, or one lower if only it did, when its neuron fires.

    It cannot overflow: a weight that did not spike when its input did is below that input's code, and one that spiked
    is above 0. Plain logic is smaller here than a carry chain.
    """
    flips, bits = fires & (input_spike ^ weight_spike), []
    for bit in weight:
        bits.append(bit ^ flips)
        flips &= bit == input_spike
    return Cat(bits)


def decayed(member: SpikingMember, threshold: Value) -> Value:
    """Return the threshold less the decay, or 0."""
    lowered = threshold - member.decay
    return Mux(lowered[-1], 0, lowered[: len(threshold)])


def raised(member: SpikingMember, threshold: Value, fires: Value) -> Value:
    """Return the threshold plus the rise if its neuron fires, or the most that it can hold."""
    higher, bits = threshold + Mux(fires, member.rise, 0), len(threshold)
    return Mux(higher[bits:].any(), (1 << bits) - 1, higher[:bits])
