"""Layouts of words and frames, defined once for the gateware and the host."""
