"""Co-simulating a core for signals."""
