"""The models of the blocks in `circuit.stages`. Rows are the last axis of every array here."""
