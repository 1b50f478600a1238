"""The pages of a comparison and of a sweep."""

from bitquorum.explore.compare import Comparison
from bitquorum.explore.sweep import Sweep
from bitquorum.report.pages.render import render
from bitquorum.report.plots import builds as plots

_TITLES = {
    "luts": "LUTs",
    "estimated_luts": "LUTs, estimated",
    "us_at_fmax": "µs per answer at Fmax",
    "us_at_target": "µs per answer at the target clock",
}


def comparison_page(comparison: Comparison, failures: list[str]) -> str:
    return render(
        "compare.html",
        title="Comparison",
        table=comparison.table(),
        settings=comparison.settings(),
        warnings=comparison.warnings(),
        failures=failures,
    )


def sweep_page(name: str, sweep: Sweep) -> str:
    quality, *costs = sweep.costs
    images = [plots.front(sweep.table, quality, cost, _TITLES[cost]) for cost in costs if sweep.table["pareto"].any()]
    table = sweep.readable()
    table.insert(0, "#", table.index + 1)
    return render(
        "sweep.html", title=f"Sweep of {name}", images=images, table=table, costs=[_TITLES[cost] for cost in costs]
    )
