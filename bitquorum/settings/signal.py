"""The `[signal]` settings."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from bitquorum.record import Record
from bitquorum.settings import limits

Filters = Literal["smoothers", "haar", "resonators", "packets"]
FRAMED: tuple[Filters, ...] = "resonators", "packets"
"""The members read these filters' magnitudes, summed over a frame."""
LEAST_FRAME = 4


class SignalSettings(Record):
    """How recordings are cut into windows, and what the core makes of their samples."""

    window: int | None = Field(
        None,
        ge=2,
        le=limits.WINDOW,
        description="Samples for each answer. Giving it makes a table's rows samples. "
        "Default for a folder: the recordings' usual length.",
    )
    stride: int | None = Field(None, ge=1, description="Samples between answers. It divides the window, its default.")
    recording: str | None = Field(None, description="The column that says which recording a sample belongs to.")
    rate_hz: float | None = Field(None, gt=0, description="The sample rate, where the files do not state it.")
    filters: Filters | None = Field(
        None,
        description='"smoothers" or "haar" for motion, "resonators" or "packets" for vibration and sound. '
        "Default: chosen by trial.",
    )
    frame: int | None = Field(
        None,
        ge=LEAST_FRAME,
        description="For resonators and packets: samples in each sum of magnitudes. It divides the stride. "
        "Default: chosen by trial.",
    )
    coarser: int | None = Field(
        None,
        ge=0,
        le=8,
        description="Low bits that the filters drop from each word, beyond those below the quietest windows' noise. "
        "Default: chosen by trial.",
    )

    @field_validator("recording", mode="before")
    @classmethod
    def _a_number_is_a_name(cls, value: object) -> object:
        return str(value) if type(value) is int else value

    @model_validator(mode="after")
    def _parts_divide(self) -> Self:
        stride = self.stride or self.window
        if self.window and self.stride and self.window % self.stride:
            raise ValueError(
                f"signal.stride must divide signal.window, and {self.stride} does not divide {self.window}"
            )
        if stride and self.frame and stride % self.frame:
            raise ValueError(f"signal.frame must divide the stride, and {self.frame} does not divide {stride}")
        if self.frame and self.filters and self.filters not in FRAMED:
            raise ValueError(f'signal.filters = "{self.filters}" has no frames. Remove signal.frame')
        return self
