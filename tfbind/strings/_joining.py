"""Functions that make one string of several values."""

from __future__ import annotations

from typing import Any

from tfbind._ragged.partition import RowPartition
from tfbind._ragged.tensor import RaggedTensor, as_ragged_or_dense, built, deepened, splits_dtype
from tfbind._ragged.tensor import rank_of as ragged_rank_of
from tfbind._ragged.text import as_text
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor, is_tensor
from tfbind._values.static import dims_of, rank_of
from tfbind._values.tensor import Tensor


def format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    """`template` with each placeholder replaced by a tensor, of which `summarize` items show at each end."""
    inputs = [inputs] if is_tensor(inputs) else list(inputs)
    if template.count(placeholder) != len(inputs):
        raise ValueError(
            f"The template has {template.count(placeholder)} placeholders, for {len(inputs)} inputs."
        )
    if any(isinstance(x, RaggedTensor) for x in inputs):
        texts = [
            as_text(x, summarize) if isinstance(x, RaggedTensor) else format("{}", [x], "{}", summarize)
            for x in inputs
        ]
        first, *rest = template.split(placeholder)
        return ops.StringJoin([first, *(piece for pair in zip(texts, rest) for piece in pair)], name=name)
    return ops.StringFormat(
        inputs, template=template, placeholder=placeholder, summarize=summarize, name=name
    )


def join(inputs: Any, separator: str = "", name: str | None = None) -> Tensor:
    """The tensors of `inputs` joined element by element. They have one shape, or are scalars."""
    return ops.StringJoin(inputs, separator=separator, name=name)


def reduce_join(
    inputs: Any, axis: Any = None, keepdims: bool = False, separator: str = "", name: str | None = None
) -> Tensor:
    """The strings joined along `axis`; by default all of them, in row-major order."""
    if axis is None:
        inputs = convert_to_tensor(inputs)
        rank = rank_of(inputs)
        axis = tuple(range(rank - 1, -1, -1)) if isinstance(rank, int) else ops.Range(rank - 1, -1, -1)
    return ops.ReduceJoin(inputs, axis, keep_dims=bool(keepdims), separator=separator, name=name)


def unsorted_segment_join(
    inputs: Any, segment_ids: Any, num_segments: Any, separator: str = "", name: str | None = None
) -> Tensor:
    """For each segment, the strings with its id, joined in their order."""
    return ops.UnsortedSegmentJoin(inputs, segment_ids, num_segments, separator=separator, name=name)


def _rows(tensor: Any, what: str) -> tuple[Any, Tensor, Tensor]:
    """The sizes or partitions of all axes but the last, the flat elements, and where each row is in those."""
    if isinstance(tensor, RaggedTensor):
        partitions, flat = deepened(tensor, ragged_rank_of(tensor) - 1, splits_dtype(tensor))
        return partitions[:-1], flat, partitions[-1].row_splits()
    *outer, width = dims_of(tensor) or [None]
    if width is None:
        raise ValueError(f"`{what}` needs at least one axis, but is a scalar.")
    count: Any = 1
    for size in outer:
        count = count * size
    splits = ops.Cast(ops.Range(0, count + 1, 1), DstT=dtypes.int64) * ops.Cast(width, DstT=dtypes.int64)
    return outer, ops.Reshape(tensor, (-1,)), splits


def ngrams(
    data: Any,
    ngram_width: Any,
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Any:
    """Each run of `ngram_width` neighbours on the last axis, joined. Several widths follow one another.

    `pad_values`, one string or a left and a right one, extends each row by `padding_width` at both ends,
    or by one less than the width. `preserve_short_sequences` gives a row that is too short one n-gram.
    """
    pads = tuple(pad_values) if isinstance(pad_values, (list, tuple)) else (pad_values,) * 2
    if pad_values is not None and (len(pads) != 2 or not all(isinstance(pad, (str, bytes)) for pad in pads)):
        raise TypeError(f"`pad_values` is a string or a pair of strings, but got {pad_values!r}.")
    if padding_width is not None and (padding_width < 1 or pad_values is None):
        raise ValueError(
            f"`padding_width` must be positive and come with `pad_values`, but is {padding_width}."
        )
    widths = tuple(ngram_width) if isinstance(ngram_width, (list, tuple)) else (ngram_width,)
    if any(width < 1 for width in widths):
        raise ValueError(f"`ngram_width` must be positive, but got {ngram_width}.")
    data = as_ragged_or_dense(data, dtypes.string)
    outer, flat, splits = _rows(data, "data")
    grams, ends = ops.StringNGrams(
        flat,
        splits,
        separator=separator,
        ngram_widths=widths,
        left_pad=pads[0] or "",
        right_pad=pads[1] or "",
        pad_width=0 if pad_values is None else padding_width or -1,
        preserve_short_sequences=preserve_short_sequences,
    )
    if isinstance(data, RaggedTensor):
        return built((*outer, RowPartition._of(ends)), grams)
    per_row = ops.Cast(ops.Sum(ends[1:2], 0), DstT=dtypes.int32)  # zero where there are no rows
    return ops.Reshape(grams, [*outer, per_row], name=name)


def unicode_encode(
    input: Any,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> Any:
    """The string for each row of code points on the last axis."""
    input = as_ragged_or_dense(input, dtypes.int32)
    outer, flat, splits = _rows(input, "input")
    encoded = ops.UnicodeEncode(
        flat, splits, output_encoding=output_encoding, errors=errors, replacement_char=replacement_char
    )
    return (
        built(outer, encoded)
        if isinstance(input, RaggedTensor)
        else ops.Reshape(encoded, tuple(outer), name=name)
    )
