"""The top-level names of tfbind, one module per family."""
