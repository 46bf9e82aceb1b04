"""The process's seeds."""

from typing import Any

# `random.set_seed` writes it, and the graph of a function starts from it.
global_seed: int | None = None
# In a cluster, a `random.Random` that is the same on every worker. It seeds datasets that have no seed.
shared: Any = None
