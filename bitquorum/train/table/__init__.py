"""The training of table neurons."""
