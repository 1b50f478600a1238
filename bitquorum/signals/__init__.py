"""Training on recordings: the filters, the tables that read them, and the search among both."""
