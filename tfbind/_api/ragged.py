"""Top-level names: ragged tensors."""

from tfbind._ragged.spec import RaggedTensorSpec
from tfbind._ragged.tensor import RaggedTensor

__all__ = ["RaggedTensor", "RaggedTensorSpec"]
