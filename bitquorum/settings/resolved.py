"""A design after the open settings have been chosen. Training and builds deal in these."""

from typing import Literal, Self

from bitquorum.settings.data import DataSettings, Task
from bitquorum.settings.design import Design, StreamSettings, TrainSettings
from bitquorum.settings.network import AnyNetwork


class ResolvedData(DataSettings):
    """The `[data]` settings. Those that are still None say how a file is read, and are decided file by file."""

    target: str | tuple[str, ...] | bool
    task: Task
    encode: Literal["core", "host"]
    bits: int
    headroom: float


class ResolvedStream(StreamSettings):
    """The `[stream]` settings."""

    length: int
    source: Literal["lfsr", "sobol"]


class ResolvedTraining(TrainSettings):
    """The `[train]` settings."""

    steps: int
    input_noise: float
    margin: float
    validation: float
    teacher: bool = False


class ResolvedDesign(Design):
    """A design in which every setting that training reads has a value."""

    data: ResolvedData
    network: AnyNetwork
    stream: ResolvedStream
    train: ResolvedTraining

    @property
    def is_signal(self) -> bool:
        return self.signal.window is not None

    @property
    def sends_scores(self) -> bool:
        """Whether an answer holds every vote's scores. At one row a clock, they would cost more than the network."""
        return self.stream.length > 1 if self.ensemble.scores is None else self.ensemble.scores

    @classmethod
    def from_design(cls, design: Design) -> Self:
        """Return the same design as a resolved one. It must leave nothing open."""
        return cls.model_validate(design.model_dump(exclude_none=True))
