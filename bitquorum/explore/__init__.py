"""Many designs at once: sweeps and comparisons."""
