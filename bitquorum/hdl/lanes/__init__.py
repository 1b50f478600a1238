"""The circuits of lane neurons."""
