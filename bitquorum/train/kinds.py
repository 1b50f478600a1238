"""The trainer of each kind of neuron."""

from bitquorum.train.kind import KindTrainer
from bitquorum.train.lanes.trainer import LaneTrainer

KINDS: dict[str, KindTrainer] = {"lanes": LaneTrainer()}
