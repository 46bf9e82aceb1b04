"""Starting afresh: names and seeds."""

from __future__ import annotations

import collections
import gc
import numbers
import random

import numpy as np

from tfbind import _configs
from tfbind._graph.default import reset_default_graph
from tfbind.keras import _seeds
from tfbind.random._seeds import set_seed

_uids: collections.Counter[str] = collections.Counter()


def get_uid(prefix: str = "") -> int:
    """1 for the first call with this prefix, then 2, and so on."""
    _uids[prefix] += 1
    return _uids[prefix]


def clear_session(free_memory: bool = True) -> None:
    """Number unnamed objects from the start again, and empty the default graph."""
    _configs.name_counts.clear()
    _uids.clear()
    _seeds.shared.clear()
    reset_default_graph()
    if free_memory:
        gc.collect()


def set_random_seed(seed: int) -> None:
    """Seed Python, NumPy and TensorFlow's ops, and with them all that Keras draws without a seed."""
    if not isinstance(seed, numbers.Integral):
        raise ValueError(f"`seed` must be an integer, but got {seed!r}.")
    np.random.seed(seed)
    random.seed(int(seed))
    set_seed(seed)
    _seeds.shared.clear()
