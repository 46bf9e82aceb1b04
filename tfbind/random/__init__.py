"""Random numbers: seeded globally, stateless, or from a generator."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.random._seeds import set_seed
from tfbind.random._stateful import categorical, gamma, normal, poisson, shuffle, truncated_normal, uniform

__all__ = ["categorical", "gamma", "normal", "poisson", "set_seed", "shuffle", "truncated_normal", "uniform"]

__getattr__ = lazy_attributes(__name__)
