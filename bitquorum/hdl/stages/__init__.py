"""The logic of the blocks in `circuit.stages`."""
