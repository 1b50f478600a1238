"""The largest design that is accepted. Anything larger is refused before training starts."""

INPUTS = 1024
CLASSES = 64
MEMBERS = 128
PASSES = 256
LAYERS = 8
NEURONS = 512
"""In one layer."""
LANES = 64
"""Of one neuron."""
LENGTH = 16_384
ANSWER_BITS = 32_768
HELD_OUT_ROWS = 10_000
"""Held-out rows that a build folder keeps. Accuracy is measured on all of them, kept or not."""
