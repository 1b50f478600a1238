"""Figures. This is the only user of matplotlib."""
