"""make_csv_dataset: the names and dtypes of the columns come from the first lines of the files."""

from __future__ import annotations

import collections
import contextlib
import csv
import gzip
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfbind._values import dtypes
from tfbind._values.convert import convert_to_tensor
from tfbind.data._arguments import AUTOTUNE
from tfbind.data._csv import LAYOUT_HINT, CsvDataset, codec_of
from tfbind.data._dataset import Dataset
from tfbind.io import gfile
from tfbind.io._delimited import number_pattern
from tfbind.io._paths import accessing

_WIDER = [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64, dtypes.string]
_INTEGER, _REAL = (re.compile(number_pattern(kind), re.ASCII) for kind in _WIDER[1:3])


def _holds(kind: dtypes.DType, cell: str) -> bool:
    if kind.is_integer:
        return len(cell) < 100 and bool(_INTEGER.fullmatch(cell)) and kind.min <= int(cell) <= kind.max
    with contextlib.suppress(ValueError):
        largest = float(np.finfo(kind.as_numpy_dtype).max) if kind is dtypes.float32 else np.inf
        return (
            kind is dtypes.string or bool(_REAL.fullmatch(cell)) and not largest < abs(float(cell)) < np.inf
        )
    return False


def _default_for(cells: Sequence[str]) -> Any:
    """The zero of the narrowest dtype that holds all of a column."""
    kind = (
        next(kind for kind in _WIDER if all(_holds(kind, cell) for cell in cells)) if cells else dtypes.string
    )
    return convert_to_tensor(["" if kind is dtypes.string else 0], kind)


def _rows(path: str, compressed: bool, encoding: str, **dialect: Any) -> Iterator[tuple[str, list[str]]]:
    """The rows that are not blank, each with its place."""
    codec = codec_of(encoding)
    opened: Any = gzip.open if compressed else open
    with (
        accessing(path) as name,
        opened(name, "rt", encoding=codec + "-sig" * (codec == "utf-8"), newline="") as file,
    ):
        reader = csv.reader(file, **dialect)
        try:
            for row in reader:
                if any(cell.count("\0") > 1 and cell.count("\0") >= len(cell) // 2 for cell in row):
                    raise UnicodeError("every other byte is zero, as in UTF-16")
                if len(row) > 1 or "".join(row).strip(" \t"):
                    yield f"{path}, line {reader.line_num}", row
        except UnicodeError as error:
            problem = (
                f"{path} is not {codec.upper()} text ({error}). Save it as UTF-8, or give its `encoding`."
            )
            raise ValueError(problem) from None
        except csv.Error as error:
            hint = "Is a quote left open? If not, give `column_names` and `column_defaults`."
            raise ValueError(f"{path}, line {reader.line_num}: {error}. {hint}") from None


def _check_header(place: str, names: list[str], following: list[str], delimiter: str) -> None:
    others = [
        x
        for x in ",;\t|"
        if x != delimiter and x in names[0] and x in "".join(following[: 1 if len(names) > 1 else None])
    ]
    if others:
        raise ValueError(
            f"{place} seems to have {others[0]!r} between its cells. Give that as `field_delim`."
        )
    if not any(names[1:]) and max(len(names), len(following)) > 1:
        raise ValueError(f"{place} names only one column, {names[0]!r}. {LAYOUT_HINT}")


def _chosen(select_columns: Any, names: Sequence[str]) -> list[int]:
    found = []
    for column in select_columns:
        if column not in (names if isinstance(column, str) else range(len(names))):
            raise ValueError(f"`select_columns` has {column!r}, which is not among the columns {names}.")
        found.append(names.index(column) if isinstance(column, str) else int(column))
    if len(set(found)) < len(found) or not found:
        raise ValueError(f"`select_columns` must name columns once each, but is {select_columns}.")
    return sorted(found)


def make_csv_dataset(
    file_pattern: Any,
    batch_size: Any,
    column_names: Any = None,
    column_defaults: Any = None,
    label_name: str | None = None,
    select_columns: Any = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: int | None = None,
    prefetch_buffer_size: int | None = None,
    num_parallel_reads: int | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
    encoding: str = "utf-8",
) -> Dataset:
    """Batches of the rows of CSV files: a dict of the columns, in a pair with the labels if one is named.

    The names come from the header, and the dtypes from the first `num_rows_for_inference` rows, unless they
    are given. By default the rows are shuffled, and repeat without end.
    """
    patterns = file_pattern if isinstance(file_pattern, (list, tuple)) else [file_pattern]
    paths = [path for pattern in patterns for path in gfile.glob(pattern)]
    if not paths:
        raise ValueError(f"No files match {file_pattern!r}.")
    paths = paths if shuffle else sorted(paths)
    if (column_names is None or column_defaults is None) and compression_type not in (None, "", "GZIP"):
        raise ValueError(
            f"With the `compression_type` {compression_type!r}, give `column_names` and `column_defaults`."
        )

    def rows(path: str) -> Iterator[tuple[str, list[str]]]:
        quoting = csv.QUOTE_MINIMAL if use_quote_delim else csv.QUOTE_NONE
        return _rows(path, bool(compression_type), encoding, delimiter=field_delim, quoting=quoting)

    if column_names is None and not header:
        raise ValueError("Without a `header`, give `column_names`.")
    for path in paths if column_names is None else ():
        first = [*itertools.islice(rows(path), 2)]
        (place, names), (_, following), *_ = first + [(path, [])] * 2
        if not names:
            raise ValueError(f"{path} is empty, so it has no header.")
        _check_header(place, names, following, field_delim)
        if (column_names := column_names or names) != names:
            raise ValueError(f"{paths[0]} has the columns {column_names}, but {path} has {names}.")
    names = list(column_names)
    if repeated := [name for name, count in collections.Counter(names).items() if count > 1]:
        raise ValueError(f"Several columns are named {repeated[0]!r}. Rename them, or give `column_names`.")
    chosen = list(range(len(names))) if select_columns is None else _chosen(select_columns, names)
    if column_defaults is None:
        found = itertools.chain.from_iterable(
            itertools.islice(rows(path), int(header), None) for path in paths
        )
        sample = []
        for place, row in itertools.islice(found, num_rows_for_inference):
            if len(row) == len(names):
                sample.append(row)
            elif not ignore_errors:
                raise ValueError(f"{place} has {len(row)} cells instead of {len(names)}. {LAYOUT_HINT}")
        column_defaults = [
            _default_for([row[at] for row in sample if row[at] not in ("", na_value)]) for at in chosen
        ]
    if len(column_defaults) != len(chosen):
        raise ValueError(
            f"There are {len(chosen)} columns to read, but {len(column_defaults)} `column_defaults`."
        )
    names = [names[at] for at in chosen]
    if label_name is not None and label_name not in names:
        raise ValueError(f"`label_name` is {label_name!r}, which is not among the columns {names}.")

    def read(path: Any) -> Dataset:
        layout = header, field_delim, use_quote_delim, na_value, None if select_columns is None else chosen
        made = CsvDataset(path, column_defaults, compression_type, None, *layout, encoding=encoding)
        return made.ignore_errors() if ignore_errors else made

    def named(*columns: Any) -> Any:
        features = collections.OrderedDict(zip(names, columns))
        return features if label_name is None else (features, features.pop(label_name))

    files, at_once = Dataset.from_tensor_slices(paths), num_parallel_reads or 1
    files = files.shuffle(len(paths), shuffle_seed) if shuffle else files
    made = files.interleave(read, at_once, 1, None if at_once == 1 else at_once, False if sloppy else None)
    made = made.shuffle(shuffle_buffer_size, shuffle_seed) if shuffle else made
    made = (made if num_epochs == 1 else made.repeat(num_epochs)).batch(batch_size, num_epochs is None)
    return made.map(named).prefetch(AUTOTUNE if prefetch_buffer_size is None else prefetch_buffer_size)
