"""The names under which checkpoints and SavedModels find what layers and optimizers own.

They are TensorFlow's, and more: it leaves out the layers that are in lists and dicts, or in no attribute.
"""

from __future__ import annotations

import functools
from typing import Any

import tfbind as tf
from tfbind._hosting.internals import AutoTrackable
from tfbind._hosting.keras.amending import amends, loaded
from tfbind._values.operand import unwrapped

# These only repeat what other attributes hold, or belong to a call.
_REPEATS = set(
    """_layers _trainable_variables _fixed_variables _of_modules _losses_override _inbound_nodes
    _outbound_nodes train_function test_function predict_function""".split()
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


def _held(layer: Any) -> list[Any]:
    """For a `Module` that holds the layer.

    The order numbers an optimizer's slots in files, so it is fixed.
    """
    if layer._obj_type() in ("Sequential", "Functional"):
        return [
            (name, getattr(layer, name)) for name in ("layers", "_trainable_variables", "_fixed_variables")
        ]
    names = {"_kernel": "kernel", "_embeddings": "embeddings", "_unnamed": "~"}
    edges = _layer_edges(layer)
    return [(name, edges[name]) for name in sorted(edges, key=lambda name: names.get(name, name))]


@amends("layers.layer")
def _layer(module: Any) -> None:
    module.Layer._held = _held
    module.Layer._checkpoint_edges = _layer_edges
    # Functions may also use the variables of seed generators and metrics, which checkpoints omit.
    module.Layer._saved_model_edges = lambda layer: {
        "variables": layer.variables,
        "trainable_variables": layer.trainable_variables,
        **({"metrics_variables": found} if (found := layer.metrics_variables) else {}),
    }


def _default_signature(original: Any, model: Any) -> Any:
    """Keras's, for any batch size where the model allows that. None if its one input is not known."""
    try:
        theirs = original(model)
    except AttributeError:
        return None
    if theirs is None or len(theirs.input_signature) != 1:
        return None
    specs = tf.nest.map_structure(
        lambda x: tf.TensorSpec([None, *x.shape[1:]] if x.shape.rank else x.shape, x.dtype),
        theirs.input_signature,
    )
    if specs == theirs.input_signature or model._obj_type() == "Functional":
        return theirs
    try:
        return tf.function(theirs.python_function, specs).get_concrete_function()
    except (TypeError, ValueError):
        return theirs


@amends("backend.tensorflow.layer")
def _signature(module: Any) -> None:
    original = module.TFLayer._default_save_signature.fget
    module.TFLayer._default_save_signature = property(functools.partial(_default_signature, original))


@amends("export.saved_model")
def _export(module: Any) -> None:
    def describe(fn: Any, name: str, **_: Any) -> str:
        return f"* Endpoint {name!r}\n  {fn._list_all_concrete_functions()[0].pretty_printed_signature()}"

    loaded.get("export.saved_model_export_archive", module)._print_signature = describe
    function: Any = tf.types.experimental.PolymorphicFunction
    function._list_all_concrete_functions = lambda self: (
        self._concrete_functions() or ([] if self.input_signature is None else [self.get_concrete_function()])
    )
    function._trackable_children = lambda self, *_: dict(enumerate(self._list_all_concrete_functions()))
