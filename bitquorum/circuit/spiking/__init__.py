"""Spiking winner-take-all neurons that learn without labels, described as integers."""
