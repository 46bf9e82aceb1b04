"""Wrong versions of an argument: other dtypes and ranks, empty, negative and huge."""

import math
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from tests.harness.record import Const, Plain

DTYPES = [np.float32, np.float64, np.float16, np.int32, np.int64, np.uint8, np.complex64, np.bool_, object]
_NUMBERS = [*DTYPES[:-1], np.int8, np.int16, np.uint64, np.complex128, ml_dtypes.bfloat16]
_INTS = [-1, -1, 0, 0, 1, 2, 3, -2, 7, -100, 300, 2**31 - 1, -(2**31), 2**40, 2**62, 2**63 - 1, -(2**63)]
_FLOATS = [0.0, -1.0, 1.0, 0.5, 1e-30, 1e30, -1e30, np.nan, np.inf, -np.inf]
_TEXTS = ["", "a", "a b", "1", "a\0b", "\udc80", "é" * 40]


@dataclass
class Handle:
    """A resource or variant input, which is made from `array` in the process that runs the case."""

    kind: str
    array: np.ndarray


def _element(rng, dtype):
    if dtype.kind == "O":
        return rng.choice(_TEXTS).encode(errors="surrogateescape")
    if dtype.names:  # a quantized type
        return rng.choice([0, 1, 100])
    if dtype.kind in "iu" or "int" in dtype.name:
        return min(max(rng.choice(_INTS), ml_dtypes.iinfo(dtype).min), ml_dtypes.iinfo(dtype).max)
    return rng.choice(_FLOATS)


def ordinary(rng, shape, dtype):
    """An array of small values."""
    start, step = rng.choice([(0, 0), (1, 0), (1, 0), (2, 0), (0, 1), (1, 1)])
    values = (start + step * np.arange(np.prod(shape, dtype=int)) % 3).reshape(shape)
    if np.dtype(dtype).names:
        return np.array(values, np.int8).astype(dtype)
    return (
        np.asarray(values).astype("S").astype(object)
        if dtype == np.dtype(object)
        else np.array(values, dtype)
    )


def _other_shape(rng, shape):
    at, size = rng.randrange(len(shape) or 1), rng.choice([0, 0, 1, 2, 3, 5])
    return rng.choice(
        [
            (),
            (size,),
            shape[:at] + (size,) + shape[at + 1 :],
            shape[:at] + (size,) + shape[at + 1 :],
            shape[:at] + (0,) + shape[at + 1 :],
            shape[:at] + shape[at + 1 :],
            shape[:at] + (rng.choice([1, 2]),) + shape[at:],
            (rng.choice([1, 2]),) * rng.randrange(6),
            (1,) * (rng.choice([6, 9]) - len(shape)) + shape,
        ]
    )


def mutated_array(rng, array):
    choice = rng.random()
    array = array.astype(object) if array.dtype.kind in "SU" else array
    if choice < 0.08:
        return ordinary(rng, array.shape, rng.choice(DTYPES))
    if choice < 0.55 or not array.size:
        shape = _other_shape(rng, array.shape)
        return np.resize(array, shape) if array.size else ordinary(rng, shape, array.dtype)
    array = array.copy()
    array.reshape(-1)[slice(None) if choice < 0.7 else rng.randrange(array.size)] = _element(rng, array.dtype)
    return array


def mutated(rng, value):
    """`value` with one thing changed."""
    if isinstance(value, np.ndarray):
        return mutated_array(rng, value)
    if isinstance(value, Handle):
        return Handle(value.kind, mutated_array(rng, value.array))
    if isinstance(value, (Plain, Const)):
        return type(value)(mutated(rng, value.value))
    if type(value) is dict and value:
        key = rng.choice(list(value))
        return {**value, key: mutated(rng, value[key])}
    if type(value) in (list, tuple):
        items, choice = list(value), rng.random()
        if not items or choice < 0.25:
            return type(value)(rng.choice([[], items[1:], items + (items[-1:] or [1])]))
        at = rng.randrange(len(items))
        items[at] = mutated(rng, items[at])
        return type(value)([items[at]] * len(items) if choice < 0.35 else items)
    if type(value) is bool:
        return not value
    if type(value) in (int, float):
        return rng.choice(_INTS if type(value) is int else _FLOATS)
    return rng.choice(_TEXTS) if isinstance(value, (str, bytes)) else value


def _with_arrays(value, change):
    if isinstance(value, np.ndarray):
        return change(value)
    if isinstance(value, Handle):
        return Handle(value.kind, change(value.array))
    if isinstance(value, (Plain, Const)):
        return type(value)(_with_arrays(value.value, change))
    if type(value) is dict:
        return {key: _with_arrays(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_with_arrays(item, change) for item in value)
    return value


def mutated_together(rng, case):
    """`case` with one dtype or one size changed wherever it occurs, so that its arrays still agree."""
    arrays = []
    _with_arrays(case, arrays.append)
    if not arrays:
        return mutated(rng, case)
    like = rng.choice(arrays)
    if like.ndim and rng.random() < 0.65:
        old, new = rng.choice(like.shape), rng.choice([0, 0, 0, 1, 1, 256 if like.size < 30 else 2])

        def resized(array):
            shape = [new if size == old else size for size in array.shape]
            return np.resize(array, shape) if array.size and math.prod(shape) < 10**4 else array

        return _with_arrays(case, resized)
    dtype = rng.choice(_NUMBERS)
    return _with_arrays(
        case, lambda x: x.astype(dtype) if x.dtype == like.dtype and x.dtype.kind in "iufc" else x
    )


def described(value):
    """A short text from which a case can be written again."""
    if isinstance(value, np.ndarray):
        items = value.ravel().tolist()
        plain = value.dtype.kind in "fc" and all(item == 0 or 1e-6 < abs(item) < 1e3 for item in items)
        shown = "" if plain or not items else f"={items[:8] if len(set(items)) > 1 else items[0]}"
        return f"{value.dtype}{list(value.shape)}{shown}".replace(" ", "")
    if isinstance(value, Handle):
        return f"{value.kind}({described(value.array)})"
    if isinstance(value, (Plain, Const)):
        return described(value.value)
    if type(value) is dict:
        return " ".join(f"{key}:{described(item)}" for key, item in value.items())
    return f"[{', '.join(map(described, value))}]" if type(value) in (list, tuple) else ascii(value)
