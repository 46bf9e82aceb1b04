"""A ragged tensor as text, in ops."""

from __future__ import annotations

from tfbind._ragged.partition import RowPartition
from tfbind._ragged.tensor import RaggedTensor, deepened, rank_of, row_count, splits_dtype
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor


def as_text(x: RaggedTensor, summarize: int) -> Tensor:
    """Nested lists as one string, which shows `summarize` items at each end of a row, or with -1 all."""
    dtype = splits_dtype(x)
    partitions, flat = deepened(x, rank_of(x) - 1, dtype)
    if flat.dtype is dtypes.string:
        escaped = ops.StaticRegexReplace(flat, pattern=r"(['\\])", rewrite=r"\\\1")
        items = ops.StringJoin(["'", escaped, "'"])
    else:
        items = ops.AsString(flat)
    for rows in reversed((RowPartition._uniform(1, row_count(x, dtype), dtype), *partitions)):
        ids = rows.value_rowids()
        if summarize is not None and summarize >= 0:
            at = rows.offsets_in_rows()
            hidden = (at >= summarize) & (at < ops.GatherV2(rows.row_lengths(), ids, 0) - summarize)
            kept = ops.Where(~hidden | ops.Equal(at, summarize))[:, 0]
            items, ids = (ops.GatherV2(part, kept, 0) for part in (ops.SelectV2(hidden, "...", items), ids))
        items = ops.StringJoin(["[", ops.UnsortedSegmentJoin(items, ids, rows.nrows(), separator=", "), "]"])
    return items[0]
