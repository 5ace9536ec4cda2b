"""From steps to the parts of the best parse, and their probabilities."""
