"""The design file: every setting, with its default, its limits and where it applies."""
