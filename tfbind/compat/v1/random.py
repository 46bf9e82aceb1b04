"""`random`, with v1's names and parameters."""

from __future__ import annotations

import typing as _typing

from tfbind.compat._fallback import adapt, fall_back
from tfbind.random._seeds import get_seed  # noqa: F401

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.random import *  # noqa: F403

multinomial = adapt("random.categorical", "logits num_samples seed=None name=None output_dtype>dtype=None")
poisson = adapt("random.poisson", "lam shape dtype=float32 seed=None name=None")
stateless_multinomial = adapt(
    "random.stateless_categorical", "logits num_samples seed output_dtype>dtype=int64 name=None"
)

fall_back(__name__, "tfbind.random", {"set_random_seed": "random.set_seed"})
