"""The figures that scoring gives, as the report keeps them."""

from pydantic import Field

from bitquorum.record import Record


class Accuracy(Record):
    """How a classifier does, as shares of the held-out rows."""

    test: float
    members: tuple[float, ...]
    ideal: float
    review: float
    """The share that is flagged for review."""
    unflagged: float | None
    """The accuracy on the rows that are not flagged."""
    baseline: float | None = None
    """The accuracy of always answering the commonest class. Builds of format 1 lack this and the figures below."""
    balanced: float | None = None
    """The mean recall of the classes that occur."""
    recall: dict[str, float | None] = Field(default_factory=dict)
    """For each label, the share of its rows that get it. It is None if there is no such row."""
    precision: dict[str, float | None] = Field(default_factory=dict)
    """For each label, the share of its answers that are correct. It is None if there is no such answer."""
    beats_baseline: bool | None = None
    """Whether that beats a constant answer's beyond sampling error. It is None if the rows are too few to tell."""

    @property
    def value(self) -> float:
        """The headline figure."""
        return self.test

    def shortfall(self) -> str:
        """Say how the figures compare with a constant answer's, for a classifier that does not beat it."""
        classes = sum(share is not None for share in self.recall.values())
        return (
            f"its balanced accuracy is {self.balanced:.1%}, and any constant answer's is {1 / classes:.1%} "
            f"(accuracy {self.test:.1%} against {self.baseline:.1%}). The columns may not tell the classes apart. "
            "For a rare class, try --set train.class_weights=balanced"
        )


class Error(Record):
    """How a regression does on the held-out rows, in the user's units.

    With several `targets`, errors and widths here are shares of each one's spread, taken together.
    """

    rmse: float
    members: tuple[float, ...]
    ideal: float
    coverage: float | None
    """This and the width are None if there is no band."""
    mean_width: float | None
    baseline: float | None = None
    """The RMSE of always answering the mean. Builds of format 1 lack it."""
    beats_baseline: bool | None = None
    """Whether the RMSE beats a constant answer's beyond sampling error. It is None if the rows are too few."""
    targets: dict[str, "Error"] | None = None
    """Each target's own figures, if there are several."""

    @property
    def value(self) -> float:
        """The headline figure."""
        return self.rmse

    def shortfall(self) -> str:
        """Say how the figures compare with a constant answer's, for a regression that does not beat it."""
        return (
            f"its RMSE is {self.rmse:.4g}, and the mean's is {self.baseline:.4g}. The columns may not tell the target"
        )


def failure(quality: Accuracy | Error | None, rows: str = "held-out") -> str | None:
    """Say that an ensemble is no better than a constant answer, or return None if there is no sign of that."""
    if quality is None or quality.beats_baseline is not False:
        return None
    verdict = f"on the {rows} rows the ensemble is no better than a constant answer, beyond sampling error"
    return f"{verdict}: {quality.shortfall()}"


class Novelty(Record):
    """How often the core calls a row novel."""

    setting: float
    flagged: float
    """The share of held-out rows."""


class Latency(Record):
    """The clocks from a row being accepted to its answer, and between answers. Means are over held-out rows."""

    mean_clocks: float
    max_clocks: int
    """The longest that any row can take, held out or not."""
    mean_interval_clocks: float
    mean_ticks: float


class EarlyStopping(Record):
    """What stopping early costs."""

    setting: float
    changed: float
    """The share of held-out rows whose answer differs from the full-length one."""
    lead: int | None


class Validation(Record):
    """The score on the rows set aside from training. Compare designs on these, so that held-out rows stay unseen."""

    rows: int
    score: float
    """The accuracy, or minus the RMSE."""
    loss: float
    """A finer measure for breaking ties: log loss of the mean scores, or the RMSE."""
