from dataclasses import replace
from typing import get_args

import pytest

from bitquorum.circuit.pipeline import Costs
from bitquorum.fpga import families
from bitquorum.fpga.estimate import estimate
from bitquorum.fpga.toggles import activity
from bitquorum.fpga.toggles.simulator import Simulator
from bitquorum.fpga.toolchain import Toolchain, mapped_module
from bitquorum.hdl.cores.ensemble import AxiStreamCore
from bitquorum.hdl.verilog import convert
from bitquorum.settings.design import FpgaSettings, PartName
from tests.designs import CASES, random_ensemble, random_words, spiking_ensemble


def test_the_settings_offer_exactly_the_parts_of_the_families():
    assert sorted(get_args(PartName)) == sorted(part for family in families.FAMILIES for part in family.devices)
    assert all(f'"{part}"' in FpgaSettings.model_fields["part"].description for part in families.DEVICES)


def test_the_estimate_takes_its_costs_from_the_parts_family(monkeypatch):
    costs = Costs(adder=lambda bits: bits, table=lambda pins: 0, small_ram=6, block_ram_bits=4)
    monkeypatch.setitem(families.DEVICES, "other", replace(families.DEVICES["12k"], costs=costs))
    tables, learning = random_ensemble(pins=4), spiking_ensemble()
    usual, changed = estimate(tables, "85k").blocks, estimate(tables, "other").blocks
    assert usual["tables"] > changed["tables"] == 0
    # Each of three members adds up the counts of three classes.
    assert changed["neurons"] == 9 * tables.scores.bits < usual["neurons"]
    # Each of two members keeps words of 28 bits.
    assert (estimate(learning, "85k").brams, estimate(learning, "other").brams) == (2, 14)


@pytest.mark.parametrize(
    ("part", "ensemble", "kind"),
    [
        ("up5k", lambda: spiking_ensemble(members=1, inputs=2), "SB_RAM40_4K"),
        ("gw1nr-9", lambda: random_ensemble(**CASES["words in one tick"]), "RAM16SDP4"),
    ],
)
def test_a_familys_cells_give_the_models_answers_and_rest_when_idle(part, ensemble, kind, tmp_path):
    ensemble = ensemble()
    toolchain = Toolchain.for_core(ensemble, part)
    (tmp_path / "core.v").write_text(convert(AxiStreamCore(ensemble), "core"))
    toolchain.synthesise(tmp_path, tmp_path / "log", ["core.v"], "core")
    circuit = Simulator(toolchain.family, mapped_module(tmp_path, "core"))
    assert kind in {cell.kind for cell in circuit.cells}
    seen = activity.measure(circuit, ensemble, random_words(ensemble, 20))
    assert (seen.idle_toggles_per_clock, seen.toggles.sum() > 500) == (0, True)
