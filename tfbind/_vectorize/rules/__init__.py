"""The batching rules, by family. Those of the ops that hold functions are in `control_flow.py`."""

from tfbind._vectorize.rules import (
    elementwise,
    indexing,
    layout,
    lists,
    matrices,
    random,
    reductions,
    windows,
)
