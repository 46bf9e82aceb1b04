"""`io`, with v1's parameters."""

from __future__ import annotations

import typing as _typing

from tfbind.compat._fallback import adapt, fall_back

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.io import *  # noqa: F403

decode_csv = adapt(
    "io.decode_csv",
    "records record_defaults field_delim=',' use_quote_delim=True name=None na_value='' select_cols=None",
)
decode_raw = adapt(
    "io.decode_raw", "input_bytes=None out_type=None little_endian=True name=None bytes>input_bytes=None"
)
parse_example = adapt("io.parse_example", "serialized features name=None example_names=None")
parse_single_example = adapt("io.parse_single_example", "serialized features name=None example_names=None")
serialize_many_sparse = adapt("io.serialize_many_sparse", "sp_input name=None out_type=string")
serialize_sparse = adapt("io.serialize_sparse", "sp_input name=None out_type=string")

fall_back(
    __name__,
    "tfbind.io",
    {name: f"compat.v1.python_io.{name}" for name in ("TFRecordCompressionType", "tf_record_iterator")},
)
