"""What every study returns, and how many rows it may use."""

from collections.abc import Sequence

from bitquorum.circuit.trained import Trained
from bitquorum.errors import InputError
from bitquorum.record import Record

_MEMBER_TICKS = 200_000_000
"""The work of one run of the model on a study's rows, which takes some seconds."""


class Study(Record):
    """The result of a study. Its fields are the study's JSON."""

    def tables(self) -> dict[str, Sequence[Record]]:
        """Return the tables to print, by title. By default they are the fields that hold records."""
        return {
            name.replace("_", " ").capitalize(): value
            for name, value in self
            if isinstance(value, tuple) and value and isinstance(value[0], Record)
        }

    def findings(self) -> list[str]:
        """Return the sentences to print under the tables."""
        return []


def affordable_rows(trained: Trained, available: int, runs: int = 1) -> int:
    """Say how many held-out rows a study can put through the model `runs` times."""
    if not trained.encoding.targets:
        raise InputError("this build had no labels, and the study needs them")
    if not available:
        raise InputError("this build keeps no held-out rows, and the study needs them")
    return min(available, max(32, _MEMBER_TICKS // (runs * trained.ensemble.votes * trained.ensemble.length)))


def needs_streams(subject: str) -> InputError:
    """Return the error for a study of something that a core of one tick does not have."""
    return InputError(
        f"this design runs for one tick, so it has no streams, and no {subject}. "
        "Train one with --set network.neuron=lanes or, for classes, --set network.neuron=table --set stream.length=16"
    )
