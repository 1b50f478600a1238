"""Deciding what each column of a training table is: a target, an input, or the mark of a row or recording."""
