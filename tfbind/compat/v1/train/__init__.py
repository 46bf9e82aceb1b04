"""v1's optimizers, learning-rate decays and global step. Other names are those of `tfbind.train`."""

import typing as _typing

from tfbind.compat._fallback import adapt, fall_back
from tfbind.compat.v1.train._decays import (
    cosine_decay,
    cosine_decay_restarts,
    exponential_decay,
    inverse_time_decay,
    natural_exp_decay,
    piecewise_constant,
    piecewise_constant_decay,
    polynomial_decay,
)
from tfbind.compat.v1.train._global_step import (
    assert_global_step,
    create_global_step,
    get_global_step,
    get_or_create_global_step,
    global_step,
)
from tfbind.compat.v1.train._meta_graphs import export_meta_graph, import_meta_graph
from tfbind.compat.v1.train._optimizer import Optimizer
from tfbind.compat.v1.train._optimizers import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    FtrlOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    ProximalAdagradOptimizer,
    ProximalGradientDescentOptimizer,
    RMSPropOptimizer,
)
from tfbind.compat.v1.train._saver import Saver

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.train import *

NewCheckpointReader = adapt("train.load_checkpoint", "filepattern>ckpt_dir_or_file")

__all__ = [
    "AdadeltaOptimizer",
    "AdagradOptimizer",
    "AdamOptimizer",
    "FtrlOptimizer",
    "GradientDescentOptimizer",
    "MomentumOptimizer",
    "Optimizer",
    "ProximalAdagradOptimizer",
    "ProximalGradientDescentOptimizer",
    "RMSPropOptimizer",
    "Saver",
    "assert_global_step",
    "cosine_decay",
    "cosine_decay_restarts",
    "create_global_step",
    "exponential_decay",
    "export_meta_graph",
    "get_global_step",
    "get_or_create_global_step",
    "global_step",
    "import_meta_graph",
    "inverse_time_decay",
    "natural_exp_decay",
    "piecewise_constant",
    "piecewise_constant_decay",
    "polynomial_decay",
]
fall_back(
    __name__,
    "tfbind.train",
    {
        "summary_iterator": "compat.v1.summary._events.summary_iterator",
        "write_graph": "io.write_graph",
    },
)
