"""The voters, which turn the members' scores into a verdict, and the early stop."""
