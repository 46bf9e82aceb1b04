"""What `fit`, `evaluate` and `predict` are given, as batches of tensors."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from tfbind._values import nest, ops
from tfbind._values.convert import to_tensor
from tfbind._values.operand import Operand
from tfbind.keras import _settings
from tfbind.keras.models import _workers
from tfbind.keras.utils._batches import pack_x_y_sample_weight
from tfbind.keras.utils._batches import unpack_x_y_sample_weight as unpack


class Source(NamedTuple):
    """`start()` gives the batches of one pass, and `length` is their number if that is known."""

    start: Callable[[], Iterator[Any]]
    length: int | None


def pack(x: Any, y: Any = None, sample_weight: Any = None) -> Any:
    """The reverse of `unpack`. Unlike Keras's, it keeps weights that come without targets."""
    return pack_x_y_sample_weight(x, y) if sample_weight is None else (x, y, sample_weight)


def _holds_arrays(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(_holds_arrays, value[:1])) or any(item is None for item in value[:1])
    return isinstance(value, Mapping) or hasattr(value, "shape") and not isinstance(value, np.generic)


def map_arrays(fn: Callable[[Any], Any], value: Any) -> Any:
    """A nest with `fn` of each array. A nested list of numbers counts as one array."""
    nest.refuse_endless(value, nest.is_plain_container)
    return _map_arrays(fn, value)


def _map_arrays(fn: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _map_arrays(fn, item) for key, item in value.items()}
    if isinstance(value, (list, tuple)) and _holds_arrays(value):
        items = [_map_arrays(fn, item) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return None if value is None else fn(value)


def as_array(value: Any) -> np.ndarray:
    """An array whose floats are of the default float dtype."""
    array = np.asarray(value)
    if array.dtype == object and array.size and not isinstance(array.flat[0], (str, bytes)):
        try:
            array = array.astype(float)
        except (TypeError, ValueError):
            raise ValueError(f"A {type(value).__name__} with such elements cannot be used as data.") from None
    if type(value).__name__ == "Series":
        array = array[:, None]
    return array.astype(_settings.floatx(), copy=False) if array.dtype.kind == "f" else array


def as_tensor(value: Any) -> Any:
    """One part of a batch."""
    return value if isinstance(value, (Operand, nest.CompositeTensor)) else to_tensor(as_array(value))


def as_batch(data: Any, class_weight: Any = None) -> Any:
    """A batch from a generator or a dataset, as tensors and with the weights of its classes."""
    x, y, weights = (map_arrays(as_tensor, part) for part in unpack(data))
    if class_weight is not None:
        weights = to_tensor(weights_of_classes(class_weight, y, weights))
    return pack(x, y, weights)


def weights_of_classes(class_weight: Mapping[int, float], y: Any, sample_weight: Any) -> np.ndarray:
    """The weight of each sample's class, which is 1 for a class that is not listed."""
    if sample_weight is not None:
        raise ValueError("Give `class_weight` or `sample_weight`, but not both.")
    if y is None or len(nest.flatten(y)) != 1 or not isinstance(class_weight, Mapping):
        raise ValueError("`class_weight` must be a dict from class to weight, and needs a single array `y`.")
    labels = np.asarray(nest.flatten(y)[0])
    if labels.ndim > 1:
        labels = labels[..., 0] if labels.shape[-1] == 1 else labels.argmax(-1)
    labels = np.round(labels.astype(float))
    weights = np.ones(labels.shape, _settings.floatx())
    for label, weight in class_weight.items():
        weights[labels == int(label)] = weight
    return weights


def _is_stream(x: Any) -> bool:
    if x is None or isinstance(x, (list, tuple, Mapping, str, bytes)) or hasattr(x, "__array__"):
        return False
    return hasattr(x, "__iter__") and not hasattr(x, "shape") or hasattr(x, "on_epoch_end")


def _arrays(x: Any, y: Any, sample_weight: Any) -> tuple[Any, int]:
    """The three as nests of arrays, and the number of samples."""
    data = tuple(map_arrays(as_array, part) for part in (x, y, sample_weight))
    sizes = [[len(a) if a.ndim else None for a in nest.flatten(part) if a is not None] for part in data]
    if not sizes[0] or None in sizes[0]:
        raise ValueError(
            f"`x` must be arrays with an axis of samples, a dataset or a generator, but got {nest.shown(x)}."
        )
    if len(set(itertools.chain(*sizes))) > 1:
        found = ", ".join(f"`{name}` has {n}" for name, n in zip(("x", "y", "sample_weight"), sizes) if n)
        raise ValueError(f"All arrays must hold the same number of samples, but {found}.")
    return data, sizes[0][0] or 0


def split(x: Any, y: Any, sample_weight: Any, share: float) -> tuple[Any, Any]:
    """(x, y, sample_weight) for training, and the same from the last `share` of the samples."""
    if _is_stream(x):
        raise ValueError(f"`validation_split` needs arrays, but `x` is a {type(x).__name__}.")
    data, count = _arrays(x, y, sample_weight)
    at = math.floor(count * (1.0 - share))
    if not 0 < at < count:
        raise ValueError(f"`validation_split`={share} of {count} samples leaves one of the two parts empty.")
    return map_arrays(lambda a: a[:at], data), map_arrays(lambda a: a[at:], data)


def _order(count: int) -> np.ndarray:
    from tfbind import random

    return _workers.chiefs(random.shuffle(ops.Range(0, count, 1))).numpy()  # type: ignore[no-any-return]


def _from_arrays(data: Any, count: int, size: int, shuffle: Any) -> Source:
    leaves = nest.flatten(data)
    plain = (
        type(data) is tuple and len(data) == len(leaves) and all(type(part) is np.ndarray for part in data)
    )

    def start() -> Iterator[Any]:
        order = _order(count) if shuffle and shuffle != "batch" else None
        for first in range(0, count, size):
            rows: Any = slice(first, first + size) if order is None else order[first : first + size]
            if shuffle == "batch":
                rows = first + _order(min(size, count - first))
            parts = [None if leaf is None else to_tensor(leaf[rows]) for leaf in leaves]
            yield tuple(parts) if plain else nest.pack_sequence_as(data, parts)

    return Source(start, -(-count // size))


def _from_sequence(sequence: Any, shuffle: Any, class_weight: Any) -> Source:
    """For a PyDataset, whose items are batches."""

    def length() -> int | None:
        return sequence.num_batches if hasattr(type(sequence), "num_batches") else len(sequence)  # type: ignore[no-any-return]

    def start() -> Iterator[Any]:
        getattr(sequence, "on_epoch_begin", bool)()
        count = length()
        for at in itertools.count() if count is None else _order(count).tolist() if shuffle else range(count):
            yield as_batch(sequence[at], class_weight)
        sequence.on_epoch_end()

    return Source(start, length())


def _length(stream: Any) -> float | None:
    if hasattr(stream, "cardinality"):
        count = int(stream.cardinality())
        return math.inf if count == -1 else None if count < 0 else count
    return len(stream) if hasattr(stream, "__len__") else None


def _check_count(value: Any, name: str) -> None:
    if value is not None and (not hasattr(value, "__index__") or value < 1):
        raise ValueError(f"`{name}` must be a positive integer, but got {value!r}.")


def source_of(
    x: Any,
    y: Any = None,
    sample_weight: Any = None,
    batch_size: int | None = None,
    steps: int | None = None,
    shuffle: Any = False,
    class_weight: Any = None,
    shared: bool = True,
) -> Source:
    """The batches of arrays, a dataset, a PyDataset or any other iterable. Workers split `shared` ones."""
    _check_count(batch_size, "batch_size")
    if not _is_stream(x):
        (x, y, sample_weight), count = _arrays(x, y, sample_weight)
        if not count:
            raise ValueError("`x` holds no samples.")
        if class_weight is not None:
            sample_weight = weights_of_classes(class_weight, y, sample_weight)
        size = batch_size or (-(-count // steps) if steps else 32)
        return _from_arrays(pack(x, y, sample_weight), count, int(size), shuffle)
    for name, value in (("y", y), ("sample_weight", sample_weight)):
        if value is not None:
            raise ValueError(f"`x` is a {type(x).__name__}, so `{name}` must come in its batches.")
    if hasattr(x, "on_epoch_end"):
        return _from_sequence(x, shuffle, class_weight)
    x, own_part = _workers.stream_and_marker(x) if shared else (x, None)
    length = _length(x)
    if length == math.inf and steps is None:
        raise ValueError("The dataset repeats for ever, so the number of steps must be given.")
    known = None if length is None or length == math.inf else int(length)
    if own_part:
        return Source(lambda: (own_part(as_batch(batch, class_weight)) for batch in x), known)
    if hasattr(x, "element_spec") and class_weight is None:
        return Source(lambda: iter(x), known)
    return Source(lambda: (as_batch(batch, class_weight) for batch in x), known)


class Epochs:
    """The batches of one epoch after the other. With `steps`, an epoch goes on where the last one stopped."""

    def __init__(self, source: Source, steps: int | None) -> None:
        self._source, self._steps = source, steps
        self._rest: Iterator[Any] | None = None
        self._taken = 0
        self.length = steps or source.length

    def restart(self) -> None:
        """Make the next epoch begin with the first batch."""
        self._rest = None

    def __iter__(self) -> Iterator[Any]:
        fresh = self._rest is None
        if self._rest is None:
            self._rest, self._taken = self._source.start(), 0
        count = 0
        for batch in itertools.islice(self._rest, self._steps):
            count += 1
            yield batch
        self._taken += count
        if count != self._steps:
            self._rest = None
            self.length = self._steps or count
        elif self._taken == self._source.length:
            next(self._rest, None)  # lets the source finish its pass
            self._rest = None
        if not count and not fresh:
            yield from self
        elif count < (self._steps or 1):
            wanted = f" of {self._steps}" if self._steps else ""
            warnings.warn(
                f"The data ran out after {count}{wanted} batches. It may need to repeat.", stacklevel=2
            )


def epochs_of(x: Any, y: Any, sample_weight: Any, batch_size: Any, steps: Any, **options: Any) -> Epochs:
    """`source_of`, by epochs."""
    steps = None if steps == -1 else int(steps) if isinstance(steps, float) and steps.is_integer() else steps
    _check_count(steps, "steps")
    return Epochs(source_of(x, y, sample_weight, batch_size, steps, **options), steps)
