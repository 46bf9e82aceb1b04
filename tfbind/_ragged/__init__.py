"""Ragged tensors, and the ragged forms of functions, which `ragged/_table.py` joins to the dense ones."""

# Ragged tensors have operators and a spec, which make ragged tensors. Starting here resolves that.
from tfbind._ragged import tensor
