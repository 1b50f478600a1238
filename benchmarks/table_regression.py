"""One member of table neurons on the suite's regressions."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import Row
from benchmarks.suite import run

MOST_RMSE = {"energy": 0.4, "yacht": 0.65, "power": 3.75, "abalone": 2.17, "california": 49_500}


def measure(data: Path) -> Iterator[Row]:
    for name, most in MOST_RMSE.items():
        found = run(data, name, 0, {"network.neuron": "table", "ensemble.members": 1})
        error = found.report.error
        beside = {
            "Tables": str(found.design.network.hidden[0]),
            "Estimated cells": f"{found.report.estimate.cells:,}",
            "In the 80% band": f"{error.coverage:.0%}",
            "Seconds": f"{found.seconds:.0f}",
        }
        rmse = f"{error.rmse:,.0f}" if most > 1000 else f"{error.rmse:.2f}"
        yield Row(f"{name}, RMSE", rmse, f"{most:,} or less", error.rmse <= most, beside)
