"""From a whole input to its answers: what each command does, for Python too."""
