"""Ensembles of stochastic-computing neural networks for the Lattice ECP5."""
