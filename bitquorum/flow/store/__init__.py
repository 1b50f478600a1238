"""The build folder: its files, their formats, and which of its results are current."""
