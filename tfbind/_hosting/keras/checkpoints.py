"""The names under which checkpoints and SavedModels find what layers and optimizers own.

They are TensorFlow's, and more: it leaves out the layers that are in lists and dicts, or in no attribute.
"""

from __future__ import annotations

from typing import Any

import tfbind as tf
from tfbind._hosting.internals import AutoTrackable
from tfbind._hosting.keras.amending import amends
from tfbind._values.operand import unwrapped

# These only repeat what other attributes hold, or belong to a call.
_REPEATS = set(
    """_layers _trainable_variables _fixed_variables _of_modules _losses_override _inbound_nodes _outbound_nodes
    train_function test_function predict_function""".split()
)


def _layer_edges(layer: Any) -> dict[str, Any]:
    found = {name: x for name, x in AutoTrackable._checkpoint_edges(layer).items() if name not in _REPEATS}
    owned = [*layer._trainable_variables, *layer._fixed_variables]
    if layer._obj_type() == "Sequential":
        if layer._functional is None:  # the first of its operations will be the Input
            found["_functional"] = {"_operations": [None, *layer.layers]}
    else:
        owned += layer._layers
    named, stack = set(), list(found.values())
    while stack:
        if id(value := unwrapped(stack.pop())) not in named:
            named.add(id(value))
            if isinstance(value, (list, tuple, dict)):
                stack += value.values() if isinstance(value, dict) else value
    rest = [x for x in (*owned, *layer._tracker.modules) if id(unwrapped(x)) not in named]
    return found | {"_unnamed": rest} if rest else found


@amends("layers.layer")
def _layer(module: Any) -> None:
    module.Layer._checkpoint_edges = _layer_edges
    # Functions may also use the variables of seed generators and metrics, which checkpoints omit.
    module.Layer._saved_model_edges = lambda layer: {
        "variables": layer.variables,
        "trainable_variables": layer.trainable_variables,
        **({"metrics_variables": found} if (found := layer.metrics_variables) else {}),
    }


@amends("export.saved_model")
def _export(module: Any) -> None:
    function = tf.types.experimental.PolymorphicFunction
    function._list_all_concrete_functions = lambda self: (
        self._concrete_functions() or ([] if self.input_signature is None else [self.get_concrete_function()])
    )
    function._trackable_children = lambda self, *_: dict(enumerate(self._list_all_concrete_functions()))
