"""Measurements on the bit-exact model that help to choose a design and to trust its answers."""
