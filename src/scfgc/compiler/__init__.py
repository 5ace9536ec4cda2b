"""Syntax trees to parsers. `pipeline.py` lists the checks and the passes in order."""
