"""The count of passes against the error allowed."""

import numpy as np
from matplotlib.figure import Figure

from bitquorum.report.plots.canvas import panels, png
from bitquorum.studies.hoeffding import samples


@png
def counts(epsilon: float, delta: float, value_range: float, outputs: int) -> Figure:
    figure, (axes,) = panels(1, width=5.5)
    count, factors = samples(epsilon, delta, value_range, outputs), np.geomspace(0.1, 10, 50)
    axes.loglog(epsilon * factors, np.ceil(count / factors**2))
    axes.plot(epsilon, count, "ko", label=f"{count:,} at epsilon {epsilon:g}")
    axes.set(title=f"delta {delta:g}, range {value_range:g}, outputs {outputs}", xlabel="epsilon", ylabel="passes")
    axes.legend()
    return figure
