"""The two seeds of a stateful random op, which follow from the global seed and the op's own.

A seeded stream lives in the runtime's cached kernel, one per pair of seeds. With only a global seed each
eager call has a new pair, so such a call runs the stateless op that gives the same numbers: a kernel per
call would be slow to make and would never be freed.
"""

from __future__ import annotations

import operator
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from tfbind._dispatch import kernel_cache
from tfbind._runtime import seeds, switches
from tfbind._runtime.state import local
from tfbind._values import dtypes
from tfbind._values.convert import as_operand
from tfbind._values.tensor import Tensor, from_array

PHILOX = 1
_op_seeds = random.Random()


def _integer(seed: Any) -> int:
    try:
        return int(seed) if isinstance(seed, float) and seed.is_integer() else operator.index(seed)
    except TypeError:
        # Programs look for the first four words, to learn that a sampler takes no stateless seed.
        raise TypeError(f"Expected int for argument `seed`, or None, but got {seed!r}.") from None


def set_seed(seed: int | None) -> None:
    """Set the global seed, or that of the graph being built, and restart every seeded stream.

    Args:
        seed: An integer, or None for other numbers in each run.

    Example:
        >>> tf.random.set_seed(1)
        >>> first = tf.random.uniform([])
        >>> tf.random.set_seed(1)
        >>> bool(tf.random.uniform([]) == first)
        True
    """
    seed = None if seed is None else _integer(seed)
    if local.graph is not None:
        if local.graph.seed is None:
            local.graph._auto_random_seed = 0
        local.graph.seed, local.graph._follows_global_seed = seed, False
        return
    seeds.global_seed, seeds.restarts = seed, seeds.restarts + 1
    switches.changed(routes=False)
    _op_seeds.seed(seed)
    kernel_cache.clear()  # which restarts the streams that kernels keep


def seed_attrs(op_seed: int | None) -> dict[str, Any]:
    """The `seed` and `seed2` for a new op with this seed, as keywords. They are None if nothing is seeded."""
    graph = local.graph
    if op_seed is None and (seeds.global_seed if graph is None else graph.seed) is None:
        switches.refuse_if_deterministic("a random op without a seed", "Call `random.set_seed` first.")
    if graph is not None and op_seed is not None:
        return seeds.attrs_in(graph, seeds.Stream(_integer(op_seed), True))
    if graph is not None:
        graph._auto_random_seed += 1
        return seeds.attrs_in(graph, seeds.Stream(graph._auto_random_seed - 1, False))
    if op_seed is None and seeds.global_seed is None:
        return {}
    second = _op_seeds.randint(0, seeds.LIMIT) if op_seed is None else _integer(op_seed)
    first, second = seeds.pair(seeds.global_seed, second)
    return {"seed": first, "seed2": kernel_cache.SingleUse(second) if op_seed is None else second}


def get_seed(op_seed: int | None) -> tuple[int, int] | tuple[None, None]:
    """The `seed` and `seed2` attrs for an op with this seed, or Nones if nothing is seeded."""
    if local.graph is not None:
        local.graph._streams.is_baked |= local.graph._follows_global_seed
    attrs = seed_attrs(op_seed)
    return (None, None) if attrs.get("seed") is None else (attrs["seed"], int(attrs["seed2"]))


def is_single_use(op_seed: int | None) -> bool:
    """Whether this call's seeds will never be used again, so that a stateless op can stand in."""
    return op_seed is None and seeds.global_seed is not None and local.graph is None


def next_key_counter() -> tuple[Tensor, Tensor]:
    """For a single-use call: the Philox state in which the stateful kernel would start."""
    first, second = get_seed(None)
    return as_operand((first,), dtypes.uint64), from_array(np.array((0, second), np.uint64), dtypes.uint64)


def draw(
    stateful: Callable[..., Any], stateless: Callable[..., Any], first: Any, seed: Any, **attrs: Any
) -> Tensor:
    """Run a random op of one input, or its stateless twin for a single-use call."""
    if is_single_use(seed):
        return stateless(first, *next_key_counter(), PHILOX, **attrs)
    return stateful(first, **attrs, **seed_attrs(seed))


_WORD = 2**32 - 1
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_INVERSES = tuple(pow(multiplier, -1, 2**32) for multiplier in _MULTIPLIERS)
_ROUND_KEYS = [
    ((0x3EC8F720 + at * 0x9E3779B9) & _WORD, (0x02461E29 + at * 0xBB67AE85) & _WORD) for at in range(10)
]


def next_stateless_seed() -> Tensor:
    """`next_key_counter` for the ops that take a `seed` input instead.

    Those get their key and counter by encrypting the seed with Philox-4x32-10 under a fixed key, so the
    rounds are undone here, from the state that is wanted back to the seed that leads to it.
    """
    first, second = get_seed(None)
    a, b, c, d = first or 0, 0, second or 0, 0
    for low_key, high_key in reversed(_ROUND_KEYS):
        x, z = d * _INVERSES[0] & _WORD, b * _INVERSES[1] & _WORD
        a, b, c, d = (
            x,
            a ^ low_key ^ (z * _MULTIPLIERS[1] >> 32),
            z,
            c ^ high_key ^ (x * _MULTIPLIERS[0] >> 32),
        )
    return from_array(np.array((a | b << 32, c | d << 32), np.uint64).view(np.int64), dtypes.int64)
