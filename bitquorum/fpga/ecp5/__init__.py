"""The Lattice ECP5."""
