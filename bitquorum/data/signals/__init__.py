"""Recordings as users have them become labelled windows, for training and held out."""
