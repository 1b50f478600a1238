"""What a user reads: summaries for the terminal, HTML pages and plots."""
