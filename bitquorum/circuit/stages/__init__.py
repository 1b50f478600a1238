"""Blocks that a member or a front end can be made of. `model.stages` and `hdl.stages` have the same files."""
