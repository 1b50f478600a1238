"""Coordinate descent on one layer of tables that run for a single tick.

The tables are bits throughout. Take one table out, and work out for each row how much the loss would rise if that table
gave 1 and not 0. The best entry for an address is 1 just where those rises add up to less than 0. So a choice of pins
is worth the sum of its negative totals, and one histogram of the rises gives that for every threshold on every pin.

Each sweep over the tables draws new rows, and more than the one before. The noise of the first few rows shakes the
tables out of poor choices, as heat does in annealing.
"""
