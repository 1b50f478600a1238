"""The model of lane neurons."""
