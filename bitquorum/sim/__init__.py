"""Simulating Verilog under cocotb."""
