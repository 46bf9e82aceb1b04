"""The columns of a vocabulary file. Ops read it, so that a SavedModel reads its copy in the same way."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.io._delimited import BYTE_ORDER_MARK, NOT_UTF_8, QUOTED, TEXT, after, matches, number_pattern

WHOLE_LINE, LINE_NUMBER = -2, -1


class _File:
    """The lines that are not blank, with their places in the file."""

    def __init__(self, path: Tensor, blank: str, count: int | None) -> None:
        self._path = path
        text = ops.StaticRegexReplace(ops.ReadFile(path), pattern=BYTE_ORDER_MARK, rewrite="")
        text = ops.StaticRegexReplace(text, pattern=r"\r*\n|\r", rewrite="\n")
        lines = ops.StringSplit([text], "\n", skip_empty=False).values
        self._places = ops.Where(~matches(lines, blank))[:count, 0]
        self.lines = ops.GatherV2(lines, self._places, 0)
        self.lines = self.requiring(matches(self.lines, TEXT), NOT_UTF_8)
        self.count = ops.Size(self.lines, out_type=dtypes.int64)
        problem = f" has fewer lines than `vocab_size`, {count}." if count else " is empty."
        self.lines = after(ops.Assert(self.count >= (count or 1), [path + problem]), self.lines)

    def requiring(self, good: Tensor, problem: str, result: Any = None) -> Tensor:
        """The lines, or `result`, if all are good. Otherwise the error shows the first that is not."""
        first = ops.Where(~good)[:1, 0]
        number = ops.AsString(ops.GatherV2(self._places, first, 0) + 1)
        line = ops.Substr(ops.GatherV2(self.lines, first, 0), 0, 200)
        shown = self._path + ", line " + number + f" {problem} It reads: " + line
        return after(ops.Assert(ops.All(good, 0), [shown]), self.lines if result is None else result)

    def is_quoted(self, delimiter: str) -> Tensor:
        """Whether quotes enclose cells. In a vocabulary they are mostly part of the words.

        So every quote must be as in CSV, and either each line has a quoted cell or some cell needs quotes.
        """
        lines, apart = self.lines, re.escape(delimiter)
        if not delimiter:
            return ops.All(matches(lines, QUOTED), 0) & (self.count > 1)
        cell = f'(?:{QUOTED}|[^"{apart}]*)'
        needed = f'(?:{cell}{apart})*"[^"{apart}]*(?:""|{apart})(?:[^"]|"")*"(?:{apart}.*)?'
        sure = ops.All(matches(lines, '.*".*'), 0) | ops.Any(matches(lines, needed), 0)
        return sure & ops.All(matches(lines, f"{cell}(?:{apart}{cell})*"), 0)

    def column(self, index: int, delimiter: str, quoted: Tensor) -> Tensor:
        """The cells of a column, with their quotes."""
        apart = re.escape(delimiter)
        marked = ops.RegexReplace(
            self.lines, ops.SelectV2(quoted, f'({QUOTED}|[^"{apart}]*){apart}', "^(\n)"), "\\1\n"
        )
        places, cells, _ = ops.StringSplit(marked, ops.SelectV2(quoted, "\n", delimiter), skip_empty=False)
        chosen = ops.Where(ops.Equal(places[:, 1], index))[:, 0]
        widths = ops.UnsortedSegmentMax(places[:, 1], places[:, 0], self.count)
        problem = (
            f"has no column {index} when it is split at {delimiter!r}. Give the file's `delimiter`, or "
            "remove the line if it is a title."
        )
        return self.requiring(widths >= index, problem, ops.GatherV2(cells, chosen, 0))


def read_columns(
    path: Tensor, wanted: Sequence[tuple[int, dtypes.DType]], count: int | None, delimiter: str, offset: int
) -> list[Tensor]:
    """For each index and dtype, a vector with an item for each of the first `count` lines."""
    has_columns = any(index >= 0 for index, _ in wanted)
    is_one_word = all(index <= 0 for index, _ in wanted) and any(
        dtype is dtypes.string for _, dtype in wanted
    )
    # A space can be a word. A spreadsheet writes an empty row as delimiters.
    fillers = r"\s" * (not is_one_word) + re.escape(delimiter) * has_columns
    blank = f"[{fillers}]*" if fillers else ""
    file = _File(path, blank, count)
    quoted = file.is_quoted(delimiter if has_columns else "")

    def read(index: int, dtype: dtypes.DType) -> Tensor:
        if index == LINE_NUMBER:
            return ops.Range(file.count * 0, file.count, 1) + offset
        cells = file.lines if index == WHOLE_LINE else file.column(index, delimiter, quoted)
        if index != WHOLE_LINE or not has_columns:
            cells = ops.RegexReplace(cells, ops.SelectV2(quoted, '^"|"$|"(")', "^(\n)"), "\\1")
        if dtype is dtypes.string:
            return cells
        where = "" if index == WHOLE_LINE else f" in column {index}"
        problem = f"has no {dtype.name}{where}. Remove the line if it is a title or a header."
        cells = file.requiring(matches(cells, number_pattern(dtype)), problem, cells)
        return ops.StringToNumber(cells, out_type=dtype)

    return [read(*column) for column in wanted]
