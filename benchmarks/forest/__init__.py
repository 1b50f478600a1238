"""Taught tables and three kinds of decision trees, from the same words."""
