"""Keras's seeds: a pair of integers for each stateless random op."""

from __future__ import annotations

import numbers
import random
from typing import Any

from tfbind import _configs
from tfbind._graph.scopes import init_scope
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable, VariableAggregation

_LIMIT = 2**31 - 2
shared: list[SeedGenerator] = []  # the generator of unseeded calls, once there has been one


def fresh_seed() -> int:
    """A seed from Python's generator, which `set_random_seed` makes repeatable."""
    return random.randint(1, 10**9)


class SeedGenerator:
    """A source of seeds whose `state` is a variable, so that it also advances in a traced function."""

    def __init__(self, seed: int | None = None, name: str | None = None, **kwargs: Any) -> None:
        if kwargs:
            raise ValueError(f"SeedGenerator takes no argument `{next(iter(kwargs))}`.")
        if seed is not None and not isinstance(seed, numbers.Integral):
            raise ValueError(f"`seed` must be an integer or None, but got {seed!r}.")
        self.name = name or _configs.auto_name("SeedGenerator")
        self._initial_seed = seed
        with init_scope():
            self.state = Variable(
                [fresh_seed() if seed is None else int(seed), 0],
                trainable=False,
                name="seed_generator_state",
                dtype=dtypes.int64,
                aggregation=VariableAggregation.NONE,
            )

    def next(self, ordered: bool = True) -> Tensor:
        """The present state, which then counts up or, if not `ordered`, is scrambled."""
        seed = self.state.value()
        self.state.assign(ops.AddV2(seed, (0, 1)) if ordered else (seed + 1) * 5387 % 933199)
        return seed

    def get_config(self) -> dict[str, Any]:
        """The arguments that make a generator that starts as this one did."""
        return {"seed": self._initial_seed, "name": self.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> SeedGenerator:
        """The generator that `get_config` described."""
        return cls(**config)


def draw_seed(seed: Any) -> Any:
    """The seed of one stateless op, for an integer, a SeedGenerator, a pair in a tensor, or None."""
    if seed is None:
        if not shared:
            shared.append(SeedGenerator(name="global_seed_generator"))
        return shared[0].next(ordered=False)
    if isinstance(seed, SeedGenerator):
        return seed.next()
    if isinstance(seed, numbers.Integral):
        return int(seed) % _LIMIT, 0
    if isinstance(seed, Tensor):
        return seed
    raise ValueError(f"`seed` must be an integer, a SeedGenerator or None, but got {seed!r}.")
