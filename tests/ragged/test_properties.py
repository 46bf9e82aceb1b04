"""Random ragged tensors, against plain lists and against TensorFlow."""

import itertools
import math
import random

import numpy as np
import pytest
import tensorflow

import tfbind as tf


def draw_axes(rng):
    """After the first axis: None for a ragged one, and a size for a uniform one."""
    axes = [rng.choice([None, None, 1, 2]) for _ in range(rng.randint(1, 3))]
    axes[rng.randrange(len(axes))] = None
    return axes


def draw(rng, rows, axes):
    """A description from which either library can make the tensor: its partitions and its flat values."""
    depth = max((at + 1 for at, size in enumerate(axes) if size is None), default=0)
    levels = []
    for size in axes[:depth]:
        levels.append((size, [rng.choice([0, 1, 1, 2, 3]) if size is None else size for _ in range(rows)]))
        rows = sum(levels[-1][1])
    shape = (rows, *axes[depth:])
    return levels, np.arange(1, math.prod(shape) + 1, dtype=np.int32).reshape(shape)


def made(tf, levels, values):
    x = tf.constant(values)
    for size, lengths in reversed(levels):
        if size is None:
            x = tf.RaggedTensor.from_row_lengths(x, np.int64(lengths))
        else:
            x = tf.RaggedTensor.from_uniform_row_length(x, size, len(lengths))
    return x


def listed(x):
    return x.to_list() if hasattr(x, "to_list") else x.numpy().tolist()


def traced(fn, *args):
    """`fn(*args)` in a function that knows no size of a dense axis, nor the number of rows."""

    def spec(x):
        if not isinstance(x, tf.RaggedTensor):
            return tf.TensorSpec([None] * x.ndim, x.dtype)
        kept = x.shape[1 : x.ragged_rank + 1]
        return tf.RaggedTensorSpec([None, *kept, *[None] * (x.flat_values.ndim - 1)], x.dtype, x.ragged_rank)

    return tf.function(fn, [*map(spec, args)], autograph=False)(*args)


def subscripted(rows, keys):
    if not keys:
        return rows
    key, *rest = keys
    if key is None:
        return [subscripted(rows, rest)]
    return (
        [subscripted(row, rest) for row in rows[key]] if type(key) is slice else subscripted(rows[key], rest)
    )


def draw_keys(rng, rows, axes):
    """Subscripts that are valid: a single index of a ragged axis only once all axes before it have one."""
    keys, sizes, single = [], [len(rows), *axes], True
    for size in sizes[: rng.randint(1, len(sizes))]:
        keys += [None] * (rng.random() < 0.15)
        size = len(rows) if single else size
        if size and rng.random() < 0.35:
            keys.append(rng.randrange(-size, size))
            rows = rows[keys[-1]] if single else rows
        else:
            bounds = [rng.choice([None, None, -9, -2, -1, 0, 1, 2, 9]) for _ in range(2)]
            keys.append(slice(*bounds, rng.choice([None, None, 1, 2, -1, -2])))
            single = False
    return keys


def with_tensors(keys, numbers):
    def taken(item):
        return None if item is None else next(numbers)

    return tuple(
        slice(*map(taken, (x.start, x.stop, x.step))) if type(x) is slice else taken(x) for x in keys
    )


@pytest.mark.parametrize("seed", range(4))
def test_subscripts_are_those_of_lists(seed):
    rng = random.Random(seed)
    for case in range(150):
        axes = draw_axes(rng)
        x = made(tf, *draw(rng, rng.randint(0, 4), axes))
        keys = draw_keys(rng, x.to_list(), axes)
        expected = subscripted(x.to_list(), keys)
        assert listed(x[tuple(keys)]) == expected, (x, keys)
        if case % 15 == 0:
            numbers = [
                n for key in keys for n in ((key.start, key.stop, key.step) if type(key) is slice else [key])
            ]
            given = [tf.constant(n) for n in numbers if n is not None]
            found = traced(lambda x, *given, keys=keys: x[with_tensors(keys, iter(given))], x, *given)
            assert listed(found) == expected, (x, keys)


def partner(rng, x, axes):
    """A description of a tensor that broadcasts with `x`, or often does."""
    levels, values = x
    kind = rng.choice(["same", "prefix", "dense", "dense", "other"])
    if kind == "same":
        return levels, values[..., :1] * 100 if values.ndim > 1 else values * 100
    if kind == "prefix":
        kept = levels[: rng.randint(1, len(levels))]
        count = sum(kept[-1][1])
        return kept, np.arange(count, dtype=np.int32).reshape(count, *[1] * (len(axes) - len(kept))) * 100
    if kind == "other":
        return draw(rng, rng.choice([1, len(levels[0][1])]), [rng.choice([1, size]) for size in axes])
    shape = [rng.choice([1, size or 1]) for size in (len(levels[0][1]), *axes)]
    shape = [2, *shape] if rng.random() < 0.2 else shape[rng.randint(0, 1) :]
    return [], np.arange(math.prod(shape), dtype=np.int32).reshape(shape) * 100


def outcome(work):
    try:
        return listed(work())
    except (ValueError, tf.errors.InvalidArgumentError, tensorflow.errors.InvalidArgumentError):
        return "refused"


@pytest.mark.parametrize("seed", range(3))
def test_broadcasting_is_tensorflows(seed):
    rng, refused = random.Random(seed), 0
    for case in range(60):
        axes = draw_axes(rng)
        first = draw(rng, rng.randint(0, 3), axes)
        pair = [first, partner(rng, first, axes)][:: rng.choice([1, -1])]
        expected = outcome(lambda: made(tensorflow, *pair[0]) - made(tensorflow, *pair[1]))  # noqa: B023
        x, y = (made(tf, *described) for described in pair)
        assert outcome(lambda: x - y) == expected, (x, y)  # noqa: B023
        if case % 6 == 0:
            assert outcome(lambda: traced(tf.subtract, x, y)) == expected, (x, y)  # noqa: B023
        refused += expected == "refused"
    assert 0 < refused < 30


def along(rows, axis, change):
    return change(*rows) if axis == 0 else [along(row, axis - 1, change) for row in zip(*rows, strict=True)]


def summed(items, depth):
    if not depth:
        return sum(items)
    columns = itertools.zip_longest(*items)
    return [summed([x for x in column if x is not None], depth - 1) for column in columns]


@pytest.mark.parametrize("seed", range(2))
def test_joining_and_reducing_are_those_of_lists(seed):
    rng = random.Random(seed)
    for _ in range(60):
        axes = draw_axes(rng)
        x = made(tf, *draw(rng, rng.randint(0, 3), axes))
        rows, axis = x.to_list(), rng.randint(0, len(axes))
        times = [2 if at == axis else 1 for at in range(len(axes) + 1)]
        assert listed(tf.concat([x, x], axis)) == along([rows, rows], axis, lambda a, b: a + b)
        assert listed(tf.stack([x, x], axis)) == along([rows, rows], axis, lambda a, b: [a, b])
        assert listed(tf.tile(x, times)) == along([rows], axis, lambda a: a * 2)
        assert listed(tf.reverse(x, [axis])) == along([rows], axis, lambda a: a[::-1])
        assert listed(tf.squeeze(tf.expand_dims(x, axis), [axis])) == rows
        if not any(axes[axis:]):  # with no rows to sum, a uniform axis would still have its zeros
            below = len(axes) - axis
            assert listed(tf.reduce_sum(x, axis)) == along([rows], axis, lambda a, n=below: summed(a, n))
