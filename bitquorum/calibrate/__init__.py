"""Setting the constants that rest on validation rows: the band, the flag, a threshold and the early stop."""
