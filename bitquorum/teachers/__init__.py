"""What members learn from besides the rows: a strong model of a table, and made-up rows."""
