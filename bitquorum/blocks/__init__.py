"""The parts of a core, each usable alone in an Amaranth design.

Every block is a component in the `sync` domain that takes plain arguments. Its `model` gives with numpy what its
outputs give, tick by tick and without the `latency`.
"""

from bitquorum.blocks.encoder import Encoder
from bitquorum.blocks.lane_neuron import LaneNeuron
from bitquorum.blocks.lfsr import Lfsr
from bitquorum.blocks.majority_voter import MajorityVoter
from bitquorum.blocks.table_neuron import TableNeuron

__all__ = ["Encoder", "LaneNeuron", "Lfsr", "MajorityVoter", "TableNeuron"]
