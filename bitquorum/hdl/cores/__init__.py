"""The whole cores, with the blocks that take rows in, load weights and send answers out."""
