"""Grammars to data: sampled sequences, and tracks as cameras see them."""
