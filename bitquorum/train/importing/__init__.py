"""Trained networks from elsewhere, in floating point."""
