import pytest

from bitquorum.errors import ToolError
from bitquorum.sim.runner import Circuit, compiled
from bitquorum.sim.simulators import simulator


@pytest.mark.parametrize("module", ["no_such_module", "bitquorum.sim.script", "bitquorum.sim.core_bench"])
def test_a_bench_that_is_missing_empty_or_failing_is_an_error(module):
    circuit = Circuit("empty", {"empty.v": b"module empty(input clk); endmodule"}, ())
    with compiled(circuit, simulator("icarus")) as simulation, pytest.raises(ToolError):
        simulation.run(module)
