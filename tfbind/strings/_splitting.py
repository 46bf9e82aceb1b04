"""Functions that take one string apart. For more than a scalar, their results would be ragged."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor


def _one_string(input: Any, function: str) -> Tensor:
    """A scalar as a vector of one, which is what the kernels take."""
    input = convert_to_tensor(input, dtype_hint=dtypes.string)
    if input._dims:
        raise NotImplementedError(
            f"strings.{function} of shape {input.shape} would be a ragged tensor, and tfbind has no ragged "
            "tensors. Pass one string at a time, as in a dataset before it is batched."
        )
    return ops.Reshape(input, (1,))


def split(input: Any, sep: Any = None, maxsplit: int = -1, name: str | None = None) -> Tensor:
    """The parts of one string between each `sep`, or between runs of white space, as a vector."""
    return ops.StringSplitV2(
        _one_string(input, "split"), "" if sep is None else sep, maxsplit=maxsplit, name=name
    ).values


def bytes_split(input: Any, name: str | None = None) -> Tensor:
    """The bytes of one string, as a vector of strings."""
    return ops.StringSplit(_one_string(input, "bytes_split"), "", skip_empty=False, name=name).values


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The code points of one string, and the byte at which each starts."""
    _, points, starts = ops.UnicodeDecodeWithOffsets(
        _one_string(input, "unicode_decode"),
        input_encoding=input_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )
    return points, starts


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """The code points of one string. `errors` is "strict", "replace" or "ignore"."""
    return unicode_decode_with_offsets(
        input, input_encoding, errors, replacement_char, replace_control_characters, name
    )[0]


def unicode_split_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The characters of one string, and the byte at which each starts."""
    _, points, starts = ops.UnicodeDecodeWithOffsets(
        _one_string(input, "unicode_split"),
        input_encoding=input_encoding,
        errors=errors,
        replacement_char=replacement_char,
    )
    splits = ops.Cast(ops.Range(0, ops.Size(points) + 1, 1), DstT=dtypes.int64)
    characters = ops.UnicodeEncode(
        points,
        splits,
        output_encoding=input_encoding,
        errors=errors,
        replacement_char=replacement_char,
        name=name,
    )
    return characters, starts


def unicode_split(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    name: str | None = None,
) -> Tensor:
    """The characters of one string, as a vector of strings."""
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name)[0]
