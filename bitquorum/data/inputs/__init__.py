"""Fitting the inputs that columns become: their ranges, codes and fills."""
