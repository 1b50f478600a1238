"""The circuit of a core for signals."""
