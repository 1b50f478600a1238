"""Table neurons: their description, settings, latency and cost."""
