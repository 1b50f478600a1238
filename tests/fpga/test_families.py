from dataclasses import replace
from typing import get_args

from bitquorum.circuit.pipeline import Costs
from bitquorum.fpga import families
from bitquorum.fpga.estimate import estimate
from bitquorum.settings.design import FpgaSettings, PartName
from tests.designs import random_ensemble, spiking_ensemble


def test_the_settings_offer_exactly_the_parts_of_the_families():
    assert sorted(get_args(PartName)) == sorted(part for family in families.FAMILIES for part in family.devices)
    assert all(f'"{part}"' in FpgaSettings.model_fields["part"].description for part in families.DEVICES)


def test_the_estimate_takes_its_costs_from_the_parts_family(monkeypatch):
    ecp5 = families.family_of("85k")
    costs = Costs(adder=lambda bits: bits, table=lambda pins: 0, small_ram=6, block_ram_bits=4)
    other = replace(ecp5, devices={"other": ecp5.devices["12k"]}, costs=costs)
    monkeypatch.setattr(families, "FAMILIES", (ecp5, other))
    tables, learning = random_ensemble(pins=4), spiking_ensemble()
    usual, changed = estimate(tables, "85k").blocks, estimate(tables, "other").blocks
    assert usual["tables"] > changed["tables"] == 0
    # Each of three members adds up the counts of three classes.
    assert changed["neurons"] == 9 * tables.scores.bits < usual["neurons"]
    # Each of two members keeps words of 28 bits.
    assert (estimate(learning, "85k").brams, estimate(learning, "other").brams) == (2, 14)
