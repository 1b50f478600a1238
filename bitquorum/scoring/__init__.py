"""The figures that score an ensemble, and the check that it beats a constant answer."""
