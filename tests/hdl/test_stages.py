import numpy as np
import pytest
from amaranth import Cat, Module, Signal
from amaranth.sim import Simulator

from bitquorum.circuit.stages.comparators import Comparator, ComparatorBank
from bitquorum.circuit.stages.tables import LookupTable
from bitquorum.hdl.stages.comparators import comparator_bank
from bitquorum.hdl.stages.tables import table_layer
from bitquorum.model.stages.comparators import Comparators
from bitquorum.model.stages.tables import TableLayer


@pytest.mark.parametrize("draw_bits", [0, 2, 5])
def test_a_bank_and_a_layer_work_outside_a_member_and_equal_their_models(draw_bits):
    rng, m = np.random.default_rng(0), Module()
    comparators = [Comparator(k % 3, int(rng.integers(1 << 5 - draw_bits))) for k in range(6)]
    bank = ComparatorBank(tuple(comparators), (0,) * 6, (5,) * 3, draw_bits, latency=2 if draw_bits == 2 else 1)
    tables = [LookupTable(tuple(rng.permutation(6)[:4].tolist()), int(rng.integers(1 << 16))) for _ in range(8)]
    codes, draws = [Signal(5) for _ in range(3)], [Signal(draw_bits)] if draw_bits else []
    outputs = Cat(table_layer(m, tables, comparator_bank(m, bank, codes, draws), 0))

    async def bench(context):
        model = Comparators(bank)
        for _ in range(50):
            row, drawn = rng.integers(32, size=(1, 3), dtype=np.uint16), rng.integers(1 << draw_bits, size=len(draws))
            for signal, value in zip(codes + draws, [*row[0], *drawn], strict=True):
                context.set(signal, int(value))
            await context.tick().repeat(bank.latency + 1)
            expected = TableLayer(tables).look_up(model.streams(model.above_levels(row), drawn))[:, 0]
            assert context.get(outputs) == expected.astype(int) @ (1 << np.arange(8))

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
