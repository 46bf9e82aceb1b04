"""Earlier names of what is in `random`, and the stateless shuffle."""

from tfbind._namespaces import serve_lazily
from tfbind.random._generator import Generator, create_rng_state, get_global_generator, set_global_generator
from tfbind.random._stateless import Algorithm, stateless_shuffle
from tfbind.random._stateless import fold_in as stateless_fold_in
from tfbind.random._stateless import split as stateless_split

__all__ = [
    "Algorithm",
    "Generator",
    "create_rng_state",
    "get_global_generator",
    "set_global_generator",
    "stateless_fold_in",
    "stateless_shuffle",
    "stateless_split",
]

serve_lazily(__name__)
