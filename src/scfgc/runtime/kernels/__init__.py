"""The inner loops. Each is plain Python over arrays, which `jit.py` compiles when that pays."""
