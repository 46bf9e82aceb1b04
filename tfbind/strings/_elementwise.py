"""Functions of each string by itself."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    """Each element as text, with `precision` decimals and padded with `fill` to `width`."""
    return ops.AsString(
        input,
        precision=precision,
        scientific=scientific,
        shortest=shortest,
        width=width,
        fill=fill,
        name=name,
    )


def to_number(input: Any, out_type: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """The number that each string spells."""
    return ops.StringToNumber(input, out_type=out_type, name=name)


def length(input: Any, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """The length of each string, in "BYTE" or "UTF8_CHAR" units."""
    return ops.StringLength(input, unit=unit, name=name)


def lower(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    """Each string in lower case: only its ASCII letters, unless `encoding` is "utf-8"."""
    return ops.StringLower(input, encoding=encoding, name=name)


def upper(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    """Each string in upper case: only its ASCII letters, unless `encoding` is "utf-8"."""
    return ops.StringUpper(input, encoding=encoding, name=name)


def strip(input: Any, name: str | None = None) -> Tensor:
    """Each string without the white space at its ends."""
    return ops.StringStrip(input, name=name)


def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """Up to `len` units of each string, from `pos`, which counts from the end if negative."""
    return ops.Substr(input, pos, len, unit=unit, name=name)


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Tensor:
    """Whether the RE2 `pattern` matches the whole of each string."""
    if isinstance(pattern, (str, bytes)):
        return ops.StaticRegexFullMatch(input, pattern=pattern, name=name)
    return ops.RegexFullMatch(input, pattern, name=name)


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Tensor:
    """Each string with all matches of the RE2 `pattern`, or only the first, replaced by `rewrite`."""
    if isinstance(pattern, (str, bytes)) and isinstance(rewrite, (str, bytes)):
        return ops.StaticRegexReplace(
            input, pattern=pattern, rewrite=rewrite, replace_global=replace_global, name=name
        )
    return ops.RegexReplace(input, pattern, rewrite, replace_global=replace_global, name=name)


def to_hash_bucket(input: Any, num_buckets: int, name: str | None = None) -> Tensor:
    """A hash of each string, below `num_buckets`. Prefer `to_hash_bucket_fast`."""
    return ops.StringToHashBucket(input, num_buckets=num_buckets, name=name)


def to_hash_bucket_fast(input: Any, num_buckets: int, name: str | None = None) -> Tensor:
    """A stable hash of each string, below `num_buckets`."""
    return ops.StringToHashBucketFast(input, num_buckets=num_buckets, name=name)


def to_hash_bucket_strong(input: Any, num_buckets: int, key: Any, name: str | None = None) -> Tensor:
    """A hash of each string, below `num_buckets`, that is hard to predict without the two ints of `key`."""
    return ops.StringToHashBucketStrong(input, num_buckets=num_buckets, key=key, name=name)


def unicode_script(input: Any, name: str | None = None) -> Tensor:
    """ICU's number for the script of each code point."""
    return ops.UnicodeScript(input, name=name)


def unicode_transcode(
    input: Any,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 65533,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    """Each string in another encoding. `errors` is "strict", "replace" or "ignore"."""
    return ops.UnicodeTranscode(
        input,
        input_encoding=input_encoding,
        output_encoding=output_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )
