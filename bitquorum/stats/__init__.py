"""Statistics that know nothing of the hardware."""
