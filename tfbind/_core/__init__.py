"""Layer 2: dtypes, shapes, tensors, conversion, the context, and the gate that every op goes through."""

# Tensors have operators and operators make tensors. Starting here is the order that resolves that.
from tfbind._core import operand
