"""`strings`, with v1's parameters."""

from __future__ import annotations

import typing as _typing
from typing import Any

import tfbind as tf
from tfbind._values import ops
from tfbind._values.sparse_tensor import SparseTensor
from tfbind.compat._fallback import adapt, either, fall_back

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.strings import *  # noqa: F403

length = adapt("strings.length", "input name=None unit='BYTE'")
reduce_join = adapt(
    "strings.reduce_join",
    "inputs axis=None keep_dims>keepdims=None separator='' name=None "
    "reduction_indices>axis=None keepdims=None",
)
substr = adapt("strings.substr", "input pos len name=None unit='BYTE'")
to_hash_bucket = adapt(
    "strings.to_hash_bucket", "string_tensor>input=None num_buckets=None name=None input=None"
)
to_number = adapt("strings.to_number", "string_tensor>input=None out_type=float32 name=None input=None")


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> Any:
    """Split a string, or each string of a vector, at `sep` or else at white space."""
    if result_type == "RaggedTensor":
        return tf.strings.split(either(input=input, source=source), sep, maxsplit, name)
    if result_type != "SparseTensor":
        raise ValueError(f'`result_type` must be "SparseTensor" or "RaggedTensor", but is {result_type!r}.')
    strings = tf.convert_to_tensor(either(input=input, source=source))
    strings = strings[None] if strings.ndim == 0 else strings
    return SparseTensor(*ops.StringSplitV2(strings, "" if sep is None else sep, maxsplit=maxsplit, name=name))


fall_back(__name__, "tfbind.strings")
