"""Figures with no window and no global state, in which a user's text stays text."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from matplotlib.figure import Figure

P = ParamSpec("P")
_STYLE: Any = {
    "axes.grid": True,
    "grid.alpha": 0.25,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.fontsize": "small",
    "lines.markersize": 4,
    "figure.constrained_layout.use": True,
}


def plain(text: str, most: int = 40) -> str:
    """Shorten a name to leave room for the plot, and keep matplotlib from reading it as mathematics."""
    text = "".join(char if char.isprintable() else " " for char in text)
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def panels(count: int, width: float = 4.4, height: float = 3.5) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(count * width, height))
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def png(draw: Callable[P, Figure]) -> Callable[P, bytes]:
    """Make a function that draws a figure return its PNG."""

    @wraps(draw)
    def rendered(*arguments: P.args, **options: P.kwargs) -> bytes:
        image = io.BytesIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Data has no positive values")
            draw(*arguments, **options).savefig(image, format="png", dpi=110, metadata={"Software": None})
        return image.getvalue()

    return rendered
