"""What to say about a name that tfbind lacks."""

from __future__ import annotations

import difflib
import functools
import re
import sys
from pathlib import Path

_OLD = "TensorFlow has deprecated it"
# What is left out on purpose, by a pattern of the name below `tf` or `tf.compat.v1`: why, and what to use.
_LEFT_OUT = {
    r"tpu|.*TPU.*|experimental\.dtensor|.*[mM]esh.*": "there are no TPUs or DTensor. For several machines, "
    "use distribute.MultiWorkerMirroredStrategy",
    r"lite|mlir|experimental\.tensorrt": "its converter is TensorFlow's Python. Write a SavedModel with "
    "saved_model.save, and convert that with TensorFlow",
    r"feature_column": f"{_OLD}. Use Keras's preprocessing layers",
    r"estimator|contrib": "TensorFlow 2.22 has none either. Use tf.keras",
    r"layers|nn\.(RNNCell.*|rnn_cell|.*_rnn)": "it needs Keras 2. Use tf.keras.layers",
    r"optimizers\.legacy": "it needs Keras 2. Use tf.optimizers",
    r"experimental\.numpy": "it changes how all tensors behave. Use tf.keras.ops, which has NumPy's names",
    r".*Reader(Base)?|train\.(.*_producer|.*[qQ]ueue_?[rR]unner.*|.*batch(_join)?)": f"{_OLD}. Use tf.data",
    r"train\.(Monitored.*|.*Hook|Supervisor|Scaffold|.*Session.*|Coordinator)": f"{_OLD}. Use a plain loop "
    "with train.CheckpointManager",
    r"(distribute|train)\.(experimental\.)?(ParameterServer.*|Server|coordinator|CentralStorage.*)": "a "
    "process is one replica here. Use distribute.MultiWorkerMirroredStrategy",
    r"distribute\.(.*AllReduce|CrossDeviceOps|ReductionToOneDevice)": "a process is one replica here. Leave "
    "`cross_device_ops` out",
    r"data\.experimental\.service": "it needs servers of its own. Use Dataset.shard",
    r"profiler\.(?!experimental\.(?!client|server)).*": "tfbind has a profiler of its own. Use "
    "profiler.experimental.Profile, or `tfbind profile`",
    r"distributions": f"{_OLD}. Use TensorFlow Probability, which runs under `tfbind run`",
    r"python|core|compiler": "it is private, and no library that tfbind hosts needs it",
}


@functools.cache
def names() -> list[str]:
    """The public names of TensorFlow that tfbind lacks. A missing namespace is one name."""
    return Path(__file__).with_name("_missing.txt").read_text().split()


def explanation(module: str, name: str) -> str:
    """A sentence or two on why `module`, which is `tfbind` or below it, has no `name`."""
    path = re.sub(r"^(tfbind|tensorflow)\.(compat\.v2\.)?", "", f"{module}.{name}")
    for pattern, reason in _LEFT_OUT.items():
        if (path in names() or ".*" not in pattern) and re.fullmatch(
            f"({pattern})(\\..*)?", path.removeprefix("compat.v1.")
        ):
            return f"It is left out on purpose: {reason}."
    if path in names():
        return "TensorFlow has it, and tfbind does not yet. `tfbind check` finds all such names."
    if module == "tfbind" and name in dir(sys.modules[module].compat.v1):
        return f"It is TensorFlow 1's. Use compat.v1.{name}."
    near = difflib.get_close_matches(name, dir(sys.modules[module]) if module in sys.modules else [], 1, 0.8)
    return "TensorFlow has no such public name either." + "".join(f" Did you mean {x}?" for x in near)
