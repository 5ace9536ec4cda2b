"""Finds the occurrences of models inside long tracks and sequences."""
