"""Finding the rows that belong together, and setting whole groups of them aside."""
