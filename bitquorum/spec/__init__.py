"""The settings, the frozen description of a trained ensemble, and the layouts of its words."""
