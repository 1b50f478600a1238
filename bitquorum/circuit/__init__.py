"""The frozen description of a trained core: its records, word layouts and clocks."""
