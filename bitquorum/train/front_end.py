"""The front end that a design's kind of neuron needs for a table's words."""

from bitquorum.circuit.front_end import FrontEnd, Port
from bitquorum.circuit.schema import Schema
from bitquorum.circuit.words import Codes, Words
from bitquorum.model.front_end import codes_of
from bitquorum.settings.design import Design
from bitquorum.settings.network import NETWORKS
from bitquorum.train.encoders import encoder_for


def front_end_for(design: Design, schema: Schema) -> FrontEnd | None:
    """Return the front end for these inputs, before its registers are placed. There is none if the host encodes."""
    if not schema.takes_words:
        return None
    ports = tuple(Port.of(entry.port) for entry in schema.inputs)
    if NETWORKS[design.neuron].compares_words:
        return FrontEnd(ports=ports)
    return FrontEnd(ports=ports, encoders=tuple(encoder_for(entry, schema.bits) for entry in schema.inputs))


def member_codes(design: Design, schema: Schema, words: Words) -> Codes:
    """Return what the members of such a design read, for these rows of words."""
    return codes_of(front_end_for(design, schema), words)
