"""A grammar in other forms: a Python module, a plain listing, or NLTK objects."""
