"""What a core for signals has besides its members and its voter, and the recordings that it answers."""
