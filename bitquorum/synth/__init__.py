"""Yosys and nextpnr, and an estimate of what they will report."""
