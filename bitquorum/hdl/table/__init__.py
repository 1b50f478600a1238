"""The circuits of table neurons."""
