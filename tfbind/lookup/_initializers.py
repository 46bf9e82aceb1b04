"""Where the contents of a table come from."""

from __future__ import annotations

import os
from typing import Any

from tfbind._graph.scopes import inside_function
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind.lookup._text_files import LINE_NUMBER, WHOLE_LINE, read_columns
from tfbind.train._trackable import Trackable
from tfbind.train._trackable_resources import Asset


class TextFileIndex:
    """What a key or a value of a text file can be, besides the column with a number."""

    WHOLE_LINE = WHOLE_LINE
    LINE_NUMBER = LINE_NUMBER


class _Initializer(Trackable):
    key_dtype: dtypes.DType
    value_dtype: dtypes.DType
    _name: str | None

    def initialize(self, table: Any) -> Any:
        """Fill `table`. In a graph, the result is the op that does it."""
        if (table.key_dtype, table.value_dtype) != (self.key_dtype, self.value_dtype):
            raise TypeError(
                f"The table maps {table.key_dtype.name} to {table.value_dtype.name}, but the initializer "
                f"maps {self.key_dtype.name} to {self.value_dtype.name}."
            )
        return self._fill(table.resource_handle)

    def _fill(self, handle: Any) -> Any:
        raise NotImplementedError


class KeyValueTensorInitializer(_Initializer):
    """A vector of keys and a vector of their values."""

    def __init__(
        self, keys: Any, values: Any, key_dtype: Any = None, value_dtype: Any = None, name: str | None = None
    ) -> None:
        self._keys, self._values = _outside(keys, key_dtype), _outside(values, value_dtype)
        self.key_dtype, self.value_dtype, self._name = self._keys.dtype, self._values.dtype, name

    def _fill(self, handle: Any) -> Any:
        return ops.LookupTableImportV2(handle, self._keys, self._values, name=self._name)


def _outside(value: Any, dtype: Any) -> Any:
    """`value` as a tensor outside any function that is being traced, where tables are made."""
    tensor = convert_to_tensor(value, dtype)
    return local.graph._lift(tensor) if inside_function() else tensor


def _check_column(role: str, index: int, dtype: dtypes.DType) -> None:
    if index < TextFileIndex.WHOLE_LINE:
        raise ValueError(f"`{role}_index` must be a column or a TextFileIndex, but is {index}.")
    if index == TextFileIndex.LINE_NUMBER and dtype is not dtypes.int64:
        raise ValueError(f"Line numbers are int64, but `{role}_dtype` is {dtype.name}.")
    if index == TextFileIndex.WHOLE_LINE and dtype is not dtypes.string and not dtype.is_integer:
        raise ValueError(f"A whole line is a string or an integer, but `{role}_dtype` is {dtype.name}.")


class TextFileInitializer(_Initializer):
    """A UTF-8 file with an entry per line that is not blank. An index is a column or a `TextFileIndex`."""

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
        value_index_offset: int = 0,
    ) -> None:
        if isinstance(filename, (str, bytes, type(None))) and not filename:
            raise ValueError("`filename` must name a file.")
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"`vocab_size` must be positive, but is {vocab_size}.")
        if max(key_index, value_index) >= 0 and len(os.fsencode(delimiter)) != 1:
            raise ValueError(f"`delimiter` must be one ASCII character, but is {delimiter!r}.")
        self.key_dtype, self.value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)
        _check_column("key", key_index, self.key_dtype)
        _check_column("value", value_index, self.value_dtype)
        self._filename = filename if isinstance(filename, Asset) else Asset(filename)
        self._name = name
        self._columns = (key_index, self.key_dtype), (value_index, self.value_dtype)
        self._layout = vocab_size, os.fsdecode(delimiter), value_index_offset

    def _fill(self, handle: Any) -> Any:
        keys, values = read_columns(self._filename.asset_path, self._columns, *self._layout)
        return ops.LookupTableImportV2(handle, keys, values, name=self._name)
