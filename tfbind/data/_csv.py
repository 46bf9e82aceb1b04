"""CsvDataset.

The runtime's reader of CSV keeps a byte-order mark and fails at a blank line, so it only cuts a file into
lines. Ops join those into records and decode them, thousands at a time. A block with a faulty record is
decoded again one record at a time, so that an error names its line and costs no other row.
"""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.specs import TensorSpec
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.data._arguments import int64, local_paths
from tfbind.data._dataset import Dataset
from tfbind.data._readers import _buffer, _compression, refuse_empty_members
from tfbind.io._delimited import BYTE_ORDER_MARK, QUOTED, TEXT, after, matches, number_pattern

_CELLS_PER_BLOCK = 1 << 15
_KINDS = ("float32", "float64", "int32", "int64", "string")
LAYOUT_HINT = "Give the right separator as `field_delim`, or remove any title above the header."


def _setting(value: Any, role: str) -> Any:
    if (known := static_value(value)) is None:
        raise ValueError(f"`{role}` must be a constant.")
    return known.tolist()


def _default(value: Any) -> Tensor:
    """A vector of the default, which is empty for a cell that must be there."""
    tensor = convert_to_tensor([], value) if isinstance(value, dtypes.DType) else convert_to_tensor(value)
    if tensor.dtype.name not in _KINDS or (tensor.shape.num_elements() or 0) > 1:
        raise ValueError(f"A default is one value or a dtype among {_KINDS}, but got {value!r}.")
    return ops.Reshape(tensor, (-1,))


def _columns(value: Any, role: str) -> list[int]:
    found = [] if value is None else np.ravel(_setting(value, role)).tolist()
    if found != sorted(set(found)) or any(type(at) is not int or at < 0 for at in found):
        raise ValueError(f"`{role}` must be numbers of columns from 0 on, in rising order, but is {found}.")
    return found


def codec_of(encoding: str) -> str:
    """The usual name of an encoding in which ASCII is itself, so that lines can be found in its bytes."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if '\n,"'.encode(name) != b'\n,"':
        raise ValueError(f"The `encoding` {encoding} is not supported. Save the file as UTF-8.")
    return name


class _Format:
    """How to read the files of one dataset."""

    def __init__(
        self,
        defaults: Sequence[Any],
        delimiter: str,
        quotes: bool,
        missing: Any,
        chosen: list[int],
        skipped: list[int],
        encoding: str,
    ) -> None:
        if len(delimiter.encode()) != 1 or delimiter in "\r\n" + '"' * quotes:
            raise ValueError(f"`field_delim` must be one ASCII character, but is {delimiter!r}.")
        self.defaults = [*map(_default, defaults)]
        if not self.defaults or len(chosen) not in (0, len(defaults)) or (chosen and skipped):
            raise ValueError(
                "Give a default for each column that is read, and not both `select_cols` and `exclude_cols`."
            )
        self.width = chosen[-1] + 1 if chosen else len(defaults) + len(skipped)
        if skipped and skipped[-1] >= self.width:
            raise ValueError(f"There are {self.width} columns, but `exclude_cols` has {skipped[-1]}.")
        self.columns = chosen or sorted(set(range(self.width)) - set(skipped))
        self.may_be_wider, self.delimiter, self.quotes, self.missing = (
            bool(chosen),
            delimiter,
            quotes,
            missing,
        )
        self.encoding, self.apart = codec_of(encoding), re.escape(delimiter)
        self.cell = f'(?:{QUOTED}|[^"{self.apart}]*)' if quotes else f"[^{self.apart}]*"

    def lines(self, path: Tensor, compression: Tensor, buffer: Tensor) -> Dataset:
        """The lines of a file, whatever ends them: the rows of a table whose separator is in no text."""
        unused = b"\xf7" if self.encoding == "utf-8" else b"\0"
        inputs = [path, compression, buffer, False, unused, False, "", int64([]), [ops.Identity([""])]]
        handle = ops.CSVDataset(*inputs, output_shapes=[()])
        return Dataset._around(handle, TensorSpec((), dtypes.string))

    def records(self, state: Any, lines: Tensor) -> Any:
        """The whole records among the next lines, with their line numbers. No lines mean the file's end."""
        unfinished, began, read, found = state
        count = ops.Size(lines, out_type=dtypes.int64)
        if self.encoding != "utf-8":
            names = {"input_encoding": self.encoding, "output_encoding": "UTF-8"}
            lines = ops.UnicodeTranscode(lines, replacement_char=0xFFFF, **names)
            lines = ops.SelectV2(matches(lines, r"\C*\x{FFFF}\C*"), lines + b"\xff", lines)  # so no UTF-8
        first = ops.RegexReplace(lines[:1], ops.SelectV2(read > 0, "^\n", BYTE_ORDER_MARK), "")
        lines = ops.ConcatV2([[unfinished], first, lines[1:]], 0)
        numbers = ops.ConcatV2([[began], ops.Range(read, read + count, 1) + 1], 0)
        unfinished = convert_to_tensor("")
        if self.quotes:
            goes_on = self._ends_inside_quotes(lines) & (count > 0)
            ids = ops.Cumsum(ops.Cast(~goes_on, DstT=dtypes.int32), 0, exclusive=True)
            whole = ids[-1] + ops.Cast(~goes_on[-1], DstT=dtypes.int32)
            lines = ops.UnsortedSegmentJoin(lines, ids, whole + 1, separator="\n")
            numbers = ops.UnsortedSegmentMin(numbers, ids, whole + 1)
            unfinished, began, lines, numbers = lines[-1], numbers[-1], lines[:-1], numbers[:-1]
        is_text = self.width == 1 and self.defaults[0].dtype is dtypes.string
        blank = "" if is_text else "[{}]*".format(" \t".replace(self.delimiter, ""))
        kept = ops.Where(~matches(lines, blank))[:, 0]
        later = unfinished, began, read + count, found + ops.Size(kept, out_type=dtypes.int64)
        return later, (ops.GatherV2(lines, kept, 0), ops.GatherV2(numbers, kept, 0), ops.Equal(found, 0))

    def _ends_inside_quotes(self, lines: Tensor) -> Tensor:
        """A line turns that around, leaves it as it was, or is malformed and then ends its record."""
        opening = f'(?:{self.cell}{self.apart})*"(?:[^"]|"")*'
        turns = ops.Cast(matches(lines, opening), DstT=dtypes.int32)
        leaves = matches(lines, f'(?:[^"]|"")*(?:"{self.apart}{opening})?')
        runs = ops.Cumsum(ops.Cast(ops.Equal(turns, 0) & ~leaves, DstT=dtypes.int32), 0)
        before = ops.Cumsum(turns, 0, exclusive=True)
        at_start = ops.GatherV2(ops.UnsortedSegmentMin(before, runs, runs[-1] + 1), runs, 0)
        return (before + turns - at_start) % 2 > 0

    def decoded(self, records: Tensor, as_text: bool = False) -> tuple[Tensor, ...]:
        """A tensor for each column that is read."""
        text = convert_to_tensor([""])
        defaults = dict(zip(self.columns, [text] * self.width if as_text else self.defaults))
        listed = self.columns if self.may_be_wider else range(self.width)
        settings = {"field_delim": self.delimiter, "use_quote_delim": self.quotes, "na_value": self.missing}
        chosen = self.columns if self.may_be_wider else None
        found = ops.DecodeCSV(
            records, [defaults.get(at, text) for at in listed], select_cols=chosen, **settings
        )
        return tuple(column for at, column in zip(listed, found) if at in defaults)

    def problems(self, records: Tensor) -> Tensor:
        """What is wrong with each record, or an empty string."""
        cell, apart, width = self.cell, self.apart, self.width
        bare = ops.StaticRegexReplace(records, pattern=QUOTED, rewrite="") if self.quotes else records
        counts = ops.StringLength(ops.StaticRegexReplace(bare, pattern=f"[^{apart}]+", rewrite="")) + 1
        found = ops.SelectV2(
            counts < width if self.may_be_wider else ops.NotEqual(counts, width),
            "has "
            + ops.AsString(counts)
            + f" cells between {self.delimiter!r} instead of {width}. {LAYOUT_HINT}",
            "",
        )
        quoting = f"has a quote around no whole cell. Turn `use_quote_delim` off if it is text. {LAYOUT_HINT}"
        found = ops.SelectV2(matches(records, f"{cell}(?:{apart}{cell})*"), found, quoting)
        encoding = f"is not {self.encoding.upper()} text. Save the file as UTF-8, or give its `encoding`."
        found = ops.SelectV2(matches(records, TEXT), found, encoding)
        sound = ops.Equal(found, "")
        cells = ops.Pack(
            self.decoded(ops.SelectV2(sound, records, self.delimiter * (width - 1) or "0"), True), axis=1
        )
        kinds = [x.dtype for x in self.defaults]
        fits = ops.Identity([kind is dtypes.string for kind in kinds])
        for kind in (dtypes.int64, dtypes.float64):
            alike = [x.is_integer == kind.is_integer for x in kinds]
            fits |= matches(cells, number_pattern(kind)) & alike
        optional = ops.Pack([ops.Size(x) for x in self.defaults]) > 0
        empty = ops.Equal(cells, "")
        wrong = ops.Cast(~ops.SelectV2(empty, optional, fits), DstT=dtypes.int32)
        at = ops.ArgMax(wrong, 1)
        column = [
            f"has no {kind.name} in column {number}, but <" for kind, number in zip(kinds, self.columns)
        ]
        cause = (
            ">. A header needs `header=True` and no title above it. Missing values need `na_value`. A wider "
            "dtype needs a default of that dtype, or more `num_rows_for_inference`."
        )
        value = ops.GatherV2(column, at, 0) + ops.GatherV2(cells, at, 1, batch_dims=1) + cause
        return ops.SelectV2(sound & (ops.Max(wrong, 1) > 0), value, found)

    def rows(self, path: Tensor, records: Tensor, numbers: Tensor) -> Dataset:
        """The columns of a block, in one piece or in one for each record."""

        def together(records: Tensor) -> Dataset:
            records = after(ops.Assert(ops.All(matches(records, TEXT), 0), [""]), records)
            return Dataset.from_tensors(self.decoded(records))

        def one(record: Tensor, number: Tensor, problem: Tensor) -> tuple[Tensor, ...]:
            return self.decoded(
                after(_refusal(ops.Equal(problem, ""), path, record, number, problem), record)
            )

        def singly(records: Tensor) -> Dataset:
            return Dataset.from_tensor_slices((records[:, None], numbers, self.problems(records))).map(one)

        block = Dataset.from_tensors(records)
        return (
            block.map(together).ignore_errors().concatenate(block.map(singly)).take(1).flat_map(lambda x: x)
        )

    def without_header(self, path: Tensor, records: Tensor, numbers: Tensor, is_first: Tensor) -> Any:
        """A block without the file's first record. Among strings, only its look gives a title away."""
        count = ops.Cast(is_first, DstT=dtypes.int32)
        header, check = records[:count], None
        if all(x.dtype is dtypes.string for x in self.defaults) and (self.width > 1 or self.may_be_wider):
            is_title = ops.Any(matches(header, f"{self.cell}{self.apart}*"), 0)
            if self.width == 1:  # the file may well have one column, unless its rows have separators
                others = re.escape(";\t|".replace(self.delimiter, ""))
                has_more = ops.Any(matches(records[1:2], f"{self.cell}{self.apart}.*"), 0)
                is_title &= has_more | ops.All(matches(records[:2], f'[^"]*[{others}].*'), 0)
            problem = f"names only one column. {LAYOUT_HINT}"
            check = _refusal(~is_title, path, header, numbers[:count], problem)
        return after(check, records[count:]), numbers[count:]


def _refusal(good: Tensor, path: Tensor, record: Tensor, number: Tensor, problem: Any) -> Any:
    shown = (
        path + ", line " + ops.AsString(number) + " " + problem + " It reads: " + ops.Substr(record, 0, 200)
    )
    return ops.Assert(good, [shown])


class CsvDataset(Dataset):
    """The rows of CSV files, as tuples of scalars. Blank lines are skipped.

    `record_defaults` has, for each column that is read, the value of an empty cell, or a dtype if none may be
    empty. Strings are UTF-8, whatever the `encoding` of the files.
    """

    def __init__(
        self,
        filenames: Any,
        record_defaults: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        header: Any = False,
        field_delim: Any = ",",
        use_quote_delim: Any = True,
        na_value: Any = "",
        select_cols: Any = None,
        exclude_cols: Any = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        delimiter, missing = (
            os.fsdecode(_setting(*x)) for x in ((field_delim, "field_delim"), (na_value, "na_value"))
        )
        quotes, has_header = bool(_setting(use_quote_delim, "use_quote_delim")), _setting(header, "header")
        columns = _columns(select_cols, "select_cols"), _columns(exclude_cols, "exclude_cols")
        form = _Format(list(record_defaults), delimiter, quotes, missing, *columns, encoding)
        reading = _compression(compression_type), _buffer(buffer_size or None)
        refuse_empty_members(filenames, reading[0])

        def rows_of(path: Tensor) -> Dataset:
            blocks = form.lines(path, *reading).batch(max(_CELLS_PER_BLOCK // form.width, 64))
            end = Dataset.from_tensors(convert_to_tensor([], dtypes.string))
            start = "", *[int64(0)] * 3

            def rows(records: Tensor, numbers: Tensor, is_first: Tensor) -> Dataset:
                block = (
                    form.without_header(path, records, numbers, is_first)
                    if has_header
                    else (records, numbers)
                )
                return form.rows(path, *block)

            found = blocks.concatenate(end).scan(start, form.records)
            return found.filter(lambda records, *_: ops.Size(records) > 0).flat_map(rows)

        paths = local_paths(filenames, "filenames")
        made = Dataset.from_tensor_slices(ops.Reshape(paths, (-1,))).flat_map(rows_of).unbatch()
        made._handle._files = static_value(paths)
        vars(self).update(vars(made), _kind="CsvDatasetV2")
