"""The goals that a command can give the search."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, ValidationError

from bitquorum.errors import InputError
from bitquorum.record import Record


class Goals(Record):
    """Each of these narrows the candidates. One that is None is no goal."""

    max_luts: PositiveInt | None = None
    """The bound on the cells."""
    max_clocks: PositiveInt | None = None
    """The bound on any row's latency."""
    max_interval: PositiveInt | None = None
    """The bound on the clocks between answers."""
    min_accuracy: float | None = Field(None, gt=0, le=1)
    max_rmse: PositiveFloat | None = None
    fixed: tuple[str, ...] = ()
    """The settings that the command line gives. Under a goal, the search may change a design file's, but not these."""

    @classmethod
    def given_as(cls, values: Sequence[float | None], fixed: tuple[str, ...]) -> Self:
        """Take a value for each goal in turn, or refuse one that makes no sense."""
        try:
            return cls.model_validate(dict(zip(cls.model_fields, (*values, fixed), strict=True)))
        except ValidationError as error:
            name, value = str(error.errors()[0]["loc"][0]), error.errors()[0]["input"]
            wanted = "a share above 0 and up to 1, such as 0.95" if name == "min_accuracy" else "a number above 0"
            raise InputError(f"--{name.replace('_', '-')} cannot be {value:g}: it should be {wanted}") from None

    @property
    def given(self) -> dict[str, float]:
        """The goals, each under the option that sets it."""
        values = {name: getattr(self, name) for name in Goals.model_fields if name != "fixed"}
        return {f"--{name.replace('_', '-')}": value for name, value in values.items() if value is not None}

    @property
    def are_for_cells(self) -> bool:
        """Whether they ask for a small core, by a budget or by a score to be reached in the fewest cells."""
        return self.max_luts is not None or self.least_score is not None

    @property
    def least_score(self) -> float | None:
        """The accuracy, or minus the RMSE, that a design must reach."""
        return -self.max_rmse if self.max_rmse else self.min_accuracy


NO_GOALS = Goals()
