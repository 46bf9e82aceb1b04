"""Making and rearranging ragged tensors. Most of the library's other functions take them as they are."""

from tfbind._namespaces import serve_lazily
from tfbind._ragged.indexing import boolean_mask, stack_dynamic_partitions
from tfbind._ragged.joining import stack
from tfbind.ragged._making import (
    constant,
    cross,
    cross_hashed,
    map_flat_values,
    range,
    row_splits_to_segment_ids,
    segment_ids_to_row_splits,
)

__all__ = [
    "boolean_mask",
    "constant",
    "cross",
    "cross_hashed",
    "map_flat_values",
    "range",
    "row_splits_to_segment_ids",
    "segment_ids_to_row_splits",
    "stack",
    "stack_dynamic_partitions",
]
serve_lazily(__name__)
