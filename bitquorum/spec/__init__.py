"""Settings, and the frozen description of a trained ensemble."""
