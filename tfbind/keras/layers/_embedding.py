"""Embedding."""

from __future__ import annotations

from typing import Any

from tfbind import errors
from tfbind._array import cast
from tfbind._graph.scopes import control_dependencies
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import static_value
from tfbind.keras.layers._builtin import BuiltIn


class Embedding(BuiltIn):
    """Looks up a vector of size `output_dim` for each id below `input_dim`. The gradient is sparse.

    With `mask_zero`, the id 0 is padding, which later layers skip.
    """

    _not_in_config = ("lora_rank", "lora_alpha")

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        embeddings_constraint: Any = None,
        mask_zero: bool = False,
        weights: Any = None,
        lora_rank: int | None = None,
        lora_alpha: int | None = None,
        quantization_config: Any = None,
        **kwargs: Any,
    ) -> None:
        kwargs = {"autocast": False, **kwargs}
        kwargs.pop("input_length", None)  # Keras 2's hint about the shape
        self._init({name: value for name, value in locals().items() if name != "weights"})
        self._check_counts("input_dim", "output_dim")
        self._config_names += ("activity_regularizer",)
        self._makes_masks = self.supports_masking = bool(mask_zero)
        if weights is not None:
            self.build()
            self.set_weights(weights if isinstance(weights, list) and len(weights) == 1 else [weights])

    def build(self, input_shape: Any = None) -> None:  # noqa: ARG002
        """Make the table."""
        if not self.built:
            self.embeddings = self._weight("embeddings", (self.input_dim, self.output_dim))

    def call(self, inputs: Any) -> Any:
        """The vectors of the ids. Negative ids count from the end of the table."""
        ids, size = inputs, self.input_dim
        if ids.dtype is not dtypes.int32 and ids.dtype is not dtypes.int64:
            if not ids.dtype.is_numeric and not ids.dtype.is_bool:
                raise ValueError(f"Expected integer ids, but got a {ids.dtype.name} tensor.")
            ids = cast(ids, dtypes.int32)
        values = static_value(ids)
        if values is None:
            return self._checked_in_graph(ids)
        low, high = (values.min(), values.max()) if values.size else (0, 0)
        if low < -size or high >= size:
            message = (
                f"Expected ids in [0, {size}), as `input_dim` says, but got {high if high >= size else low}."
            )
            raise errors.InvalidArgumentError(None, None, message)
        return self.embeddings.sparse_read(ops.FloorMod(ids, size) if low < 0 else ids)

    def _checked_in_graph(self, ids: Any) -> Any:
        """The lookup after a check of our own, since the kernel's error would not name the layer."""
        size = self.input_dim
        rows = ops.SelectV2(ids < 0, ids + size, ids)
        flat = ops.Reshape(rows, (-1,))
        valid = ops.LogicalAnd(ops.Min(flat, 0) >= 0, ops.Max(flat, 0) < size)
        message = f"The layer {self.name!r} (Embedding) expected ids in [0, {size}), as `input_dim` says."
        with control_dependencies([ops.Assert(valid, [convert_to_tensor(message)])]):
            return self.embeddings.sparse_read(rows)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:  # noqa: ARG002
        """With `mask_zero`, where the ids are not 0."""
        return ops.NotEqual(inputs, 0) if self.mask_zero else None
