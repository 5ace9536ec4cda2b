"""The checks, a file each. They turn syntax trees into a plain grammar, or say what is wrong."""
