"""The training of lane neurons."""
