"""The model of table neurons."""
