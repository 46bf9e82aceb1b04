"""The eager global seed. `random.set_seed` writes it, and the graph of a function starts from it."""

global_seed: int | None = None
