"""Functions that take strings apart. They add a last axis, which is ragged unless the input is a scalar."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._ragged.partition import RowPartition, count_to, length
from tfbind._ragged.tensor import as_ragged_or_dense, built, deepened, parts, splits_dtype
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor


def _strings(input: Any, unknown_rank: int = 0) -> tuple[Tensor, Callable[[Any, Tensor], Any]]:
    """The strings as the vector that the kernels take, and what makes the result of their rows and pieces."""
    x = as_ragged_or_dense(input, dtypes.string)
    partitions, flat = parts(x)
    rank = len(partitions) + (flat.ndim if flat.ndim is not None else 1 if partitions else unknown_rank)
    if rank == 0:
        return ops.Reshape(flat, (1,)), lambda _, pieces: pieces
    partitions, flat = deepened(x, rank - 1, dtype := splits_dtype(x))
    return flat, lambda rows, pieces: built((*partitions, rows().with_dtype(dtype)), pieces)


def _of_sparse(strings: Tensor, result: Callable[[Any, Tensor], Any], pieces: Any) -> Any:
    count = length(strings, dtypes.int64)
    return result(lambda: RowPartition._of_rowids(pieces.indices[:, 0], count), pieces.values)


def split(input: Any, sep: Any = None, maxsplit: int = -1, name: str | None = None) -> Any:
    """The parts of each string between each `sep`, or between runs of white space."""
    strings, result = _strings(input, unknown_rank=1)
    pieces = ops.StringSplitV2(strings, "" if sep is None else sep, maxsplit=maxsplit, name=name)
    return _of_sparse(strings, result, pieces)


def bytes_split(input: Any, name: str | None = None) -> Any:
    """The bytes of each string, as strings."""
    strings, result = _strings(input)
    return _of_sparse(strings, result, ops.StringSplit(strings, "", skip_empty=False, name=name))


def _decoded(input: Any, encodes: bool, **attrs: Any) -> tuple[Any, Any]:
    strings, result = _strings(input)
    splits, points, starts = ops.UnicodeDecodeWithOffsets(strings, **attrs)
    if encodes:
        each = count_to(length(points, dtypes.int64) + 1, dtypes.int64)
        attrs["output_encoding"] = attrs.pop("input_encoding")
        points = ops.UnicodeEncode(points, each, **attrs)
    return result(lambda: RowPartition._of(splits), points), result(lambda: RowPartition._of(splits), starts)


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The code points of each string, and the byte at which each starts."""
    return _decoded(
        input,
        False,
        input_encoding=input_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """The code points of each string. `errors` is "strict", "replace" or "ignore"."""
    return unicode_decode_with_offsets(
        input, input_encoding, errors, replacement_char, replace_control_characters, name
    )[0]


def unicode_split_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The characters of each string, and the byte at which each starts."""
    return _decoded(
        input,
        True,
        input_encoding=input_encoding,
        errors=errors,
        replacement_char=replacement_char,
        name=name,
    )


def unicode_split(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> Any:
    """The characters of each string, as strings."""
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name)[0]
