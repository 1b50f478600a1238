"""Scoring a trained ensemble with the bit-exact model."""
