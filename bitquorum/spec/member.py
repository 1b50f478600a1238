"""One member: a directed acyclic graph of neurons, and the sources that drive it."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from bitquorum.spec import limits
from bitquorum.spec.record import Record
from bitquorum.spec.source import Dropout, Source


class Tap(NamedTuple):
    """A lane carries `stream` for `|weight|` phases, inverted if the weight is negative.

    Streams are numbered through the member: the inputs, then the neurons layer by layer.
    """

    stream: int
    weight: int


class Lane(Record):
    """One bit per tick. Its phases go to the taps in turn, then `ones` carry 1 and the rest 0."""

    taps: tuple[Tap, ...] = ()
    ones: int = Field(0, ge=0)

    def windows(self) -> Iterator[tuple[Tap, int, int]]:
        """Each tap with its first phase and the phase after its last."""
        start = 0
        for tap in self.taps:
            yield tap, start, start + abs(tap.weight)
            start += abs(tap.weight)

    @property
    def tapped(self) -> int:
        """Phases that the taps own."""
        return sum(abs(tap.weight) for tap in self.taps)


class Neuron(Record):
    """Each tick, counts its lanes and adds `floor`."""

    lanes: tuple[Lane, ...] = Field(min_length=1, max_length=limits.LANES)
    floor: int = Field(0, le=0, ge=-limits.LANES)

    def taps(self) -> Iterator[Tap]:
        for lane in self.lanes:
            yield from lane.taps


class Layer(Record):
    """Neurons that share a source of phases. They may read any earlier stream."""

    source: Source
    neurons: tuple[Neuron, ...] = Field(min_length=1)
    state_bits: int = Field(ge=0, le=12)
    """Of a hidden neuron's state. The last layer has none: its counts add up to the scores."""

    @property
    def phases(self) -> int:
        return 1 << self.source.bits

    @property
    def lanes(self) -> int:
        return len(self.neurons[0].lanes)

    @model_validator(mode="after")
    def _lanes_fit(self) -> Self:
        for neuron in self.neurons:
            if len(neuron.lanes) != self.lanes or any(lane.tapped + lane.ones > self.phases for lane in neuron.lanes):
                raise ValueError("a neuron's lanes do not match its layer")
        return self


class Member(Record):
    """A network with sources of its own."""

    inputs: int = Field(ge=1)
    source: Source
    """Drives the encoders."""
    layers: tuple[Layer, ...] = Field(min_length=1)
    dropout: Dropout | None = None

    @property
    def sources(self) -> tuple[Source, ...]:
        return (self.source, *(layer.source for layer in self.layers))

    @property
    def hidden(self) -> int:
        return sum(len(layer.neurons) for layer in self.layers[:-1])

    @property
    def shape(self) -> tuple[object, ...]:
        """What the members of one ensemble have in common."""
        layers = tuple((len(layer.neurons), layer.lanes, layer.phases, layer.state_bits) for layer in self.layers)
        return self.inputs, self.source.bits, layers, self.dropout and self.dropout.sixteenths

    def spans(self) -> list[range]:
        """The numbers of each layer's neurons."""
        spans, start = [], self.inputs
        for layer in self.layers:
            spans.append(range(start, start + len(layer.neurons)))
            start += len(layer.neurons)
        return spans

    def live(self) -> set[int]:
        """The streams that reach a score, and the output neurons themselves."""
        spans = self.spans()
        live = set(spans[-1])
        for layer, span in zip(reversed(self.layers), reversed(spans), strict=True):
            for number, neuron in zip(span, layer.neurons, strict=True):
                if number in live:
                    live.update(tap.stream for tap in neuron.taps())
        return live

    def with_sources(self, sources: tuple[Source, ...]) -> Self:
        """The same weights, driven by other sources."""
        layers = tuple(
            layer.model_copy(update={"source": source}) for layer, source in zip(self.layers, sources[1:], strict=True)
        )
        return self.model_copy(update={"source": sources[0], "layers": layers})

    @model_validator(mode="after")
    def _is_acyclic(self) -> Self:
        for layer, span in zip(self.layers, self.spans(), strict=True):
            if any(not 0 <= tap.stream < span.start for neuron in layer.neurons for tap in neuron.taps()):
                raise ValueError("a neuron reads a stream that does not come before its layer")
        if any(layer.state_bits < 2 for layer in self.layers[:-1]):
            raise ValueError("a hidden neuron needs two bits of state")
        if any(neuron.floor for neuron in self.layers[-1].neurons):
            raise ValueError("an output neuron has no floor")
        return self
