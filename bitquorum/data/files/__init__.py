"""Reading a file of any accepted format into cells."""
