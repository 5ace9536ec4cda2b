"""Positions to steps, and the shapes that are found in them."""
