"""The model of a core for signals, from the samples to the windows' scores."""
