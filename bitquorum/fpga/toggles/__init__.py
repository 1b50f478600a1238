"""A simulator of mapped cells that counts how often each net changes."""
