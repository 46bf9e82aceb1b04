"""Dtypes, shapes, specs, nests, composites and tensors, and their conversion to and from Python's values."""

# Tensors have operators and operators make tensors. Starting here is the order that resolves that.
from tfbind._values import operand
