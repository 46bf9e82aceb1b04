"""Tensors to and from bytes and text."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfbind._values import dtypes, ops
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor


def decode_raw(
    input_bytes: Any,
    out_type: Any,
    little_endian: bool = True,
    fixed_length: Any = None,
    name: str | None = None,
) -> Tensor:
    """The bytes of each string read as numbers, on a new last axis. `fixed_length` cuts or pads them."""
    if fixed_length is None:
        return ops.DecodeRaw(input_bytes, out_type=out_type, little_endian=little_endian, name=name)
    return ops.DecodePaddedRaw(
        input_bytes, fixed_length, out_type=out_type, little_endian=little_endian, name=name
    )


def decode_csv(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Any = None,
    name: str | None = None,
) -> list[Tensor]:
    """A tensor per column of CSV lines. A default sets its dtype, and an empty one makes it required."""
    if select_cols is not None:
        select_cols = tuple(select_cols)
        if any(before >= after for before, after in zip((-1, *select_cols), select_cols)):
            raise ValueError(f"`select_cols` must be increasing and not negative, but is {select_cols}.")
        if len(select_cols) != len(record_defaults):
            raise ValueError(
                f"{len(select_cols)} selected columns cannot have {len(record_defaults)} defaults."
            )
    return ops.DecodeCSV(
        records,
        record_defaults,
        field_delim=field_delim,
        use_quote_delim=use_quote_delim,
        na_value=na_value,
        select_cols=select_cols,
        name=name,
    )


def encode_base64(input: Any, pad: bool = False, name: str | None = None) -> Tensor:
    """Each string in web-safe base64."""
    return ops.EncodeBase64(input, pad=pad, name=name)


def decode_base64(input: Any, name: str | None = None) -> Tensor:
    """The bytes of each web-safe base64 string."""
    return ops.DecodeBase64(input, name=name)


def decode_compressed(bytes: Any, compression_type: str = "", name: str | None = None) -> Tensor:
    """Each string decompressed, from "ZLIB" or "GZIP"."""
    return ops.DecodeCompressed(bytes, compression_type=compression_type, name=name)


def decode_json_example(json_examples: Any, name: str | None = None) -> Tensor:
    """Each Example in JSON as a serialized one, which `parse_example` takes."""
    return ops.DecodeJSONExample(json_examples, name=name)


class _Fields(NamedTuple):
    sizes: Tensor
    values: list[Tensor]


def decode_proto(
    bytes: Any,
    message_type: str,
    field_names: Any,
    output_types: Any,
    descriptor_source: str = "local://",
    message_format: str = "binary",
    sanitize: bool = False,
    name: str | None = None,
) -> _Fields:
    """The `sizes` and the padded `values` of the named fields of serialized messages."""
    return ops.DecodeProtoV2(
        bytes,
        message_type=message_type,
        field_names=field_names,
        output_types=output_types,
        descriptor_source=descriptor_source,
        message_format=message_format,
        sanitize=sanitize,
        name=name,
    )


def encode_proto(
    sizes: Any,
    values: Any,
    field_names: Any,
    message_type: str,
    descriptor_source: str = "local://",
    name: str | None = None,
) -> Tensor:
    """Serialized messages from what `decode_proto` gives."""
    return ops.EncodeProto(
        sizes,
        values,
        field_names=field_names,
        message_type=message_type,
        descriptor_source=descriptor_source,
        name=name,
    )


def serialize_tensor(tensor: Any, name: str | None = None) -> Tensor:
    """A tensor as a serialized TensorProto."""
    return ops.SerializeTensor(tensor, name=name)


def parse_tensor(serialized: Any, out_type: Any, name: str | None = None) -> Tensor:
    """The tensor in a serialized TensorProto, whose dtype must be `out_type`."""
    return ops.ParseTensor(serialized, out_type=out_type, name=name)


def _components(sparse: Any) -> tuple[Any, Any, Any]:
    if not hasattr(sparse, "dense_shape"):
        raise TypeError(f"`sp_input` must be a SparseTensor, not a {type(sparse).__name__}.")
    return sparse.indices, sparse.values, sparse.dense_shape


def serialize_sparse(sp_input: Any, out_type: Any = dtypes.string, name: str | None = None) -> Tensor:
    """The indices, values and shape of a sparse tensor, serialized as a vector of three."""
    return ops.SerializeSparse(*_components(sp_input), out_type=out_type, name=name)


def serialize_many_sparse(sp_input: Any, out_type: Any = dtypes.string, name: str | None = None) -> Tensor:
    """`serialize_sparse` of each slice on the first axis."""
    return ops.SerializeManySparse(*_components(sp_input), out_type=out_type, name=name)


def deserialize_many_sparse(
    serialized_sparse: Any, dtype: Any, rank: int | None = None, name: str | None = None
) -> SparseTensor:
    """The serialized sparse tensors, stacked into one whose rank is `rank`."""
    indices, values, shape = ops.DeserializeManySparse(serialized_sparse, dtype=dtype, name=name)
    indices.set_shape([None, rank])
    shape.set_shape([rank])
    return SparseTensor(indices, values, shape)
