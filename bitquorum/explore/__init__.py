"""Many designs at once: sweeps, a search within a budget, and comparisons."""
