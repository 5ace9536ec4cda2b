"""The passes, a file each. They turn a plain grammar into the tables that the runtime reads."""
