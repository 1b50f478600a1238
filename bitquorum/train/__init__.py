"""Fitting an ensemble to the hardware."""
