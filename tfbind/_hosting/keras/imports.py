"""What Keras gets when it imports `tensorflow`, its settings, and packages that most programs never use."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any

import numpy as np

import tfbind as tf
from tfbind._hosting import modules
from tfbind._hosting.keras import amending
from tfbind._hosting.keras.amending import amends, around
from tfbind._hosting.views import Deferred, View, unhosted
from tfbind._tracing import object_keys
from tfbind._tracing.autograph import conversion

conversion.HOSTED.add("keras")
object_keys.LIBRARIES.add("keras")

LATER = frozenset({"keras.wrappers"})  # it subclasses scikit-learn's estimators
# Together these take longer to import than Keras does.
_SELDOM_USED = {
    "scipy",
    "matplotlib",
    "requests",
    "cv2",
    "huggingface_hub",
    "pandas",
    "pydot",
    "rich",
    "h5py",
    "PIL",
}


class _Absent:
    """A class that Keras asks about in `isinstance`, and of which tfbind has no instance."""


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    """As in NumPy, the choice for the first condition that holds."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("`condlist` and `choicelist` must have the same length, of at least 1.")
    choices = [tf.convert_to_tensor(choice) for choice in choicelist]
    dtype = np.result_type(
        *(x.dtype.as_numpy_dtype for x in choices), getattr(default, "numpy", lambda: default)()
    )
    found = tf.cast(default, dtype)
    for condition, choice in reversed(list(zip(condlist, choices))):
        found = tf.where(tf.cast(condition, tf.bool), tf.cast(choice, dtype), found)
    return found


def _namespace(name: str) -> ModuleType:
    """A public namespace, with what Keras expects in it and tfbind does not offer to programs."""
    from tfbind.train._trackable_resources import Resource

    if name == "distribute":
        from tfbind.distribute._input import DistributedDataset, DistributedIterator

        own = dict(DistributedDataset=DistributedDataset, DistributedIterator=DistributedIterator)
        return View(tf.distribute, **own, DistributedValues=_Absent, TPUStrategy=_Absent)
    if name == "saved_model":
        return View(tf.saved_model, experimental=View(tf.saved_model, TrackableResource=Resource))
    numpy = View(np, select=_select, finfo=lambda dtype: np.finfo(tf.as_dtype(dtype).as_numpy_dtype))
    return View(tf.experimental, numpy=numpy)


tensorflow = View(
    tf,
    __internal__=modules.private("__internal__"),
    lite=unhosted("tf.lite"),
    **{
        x: Deferred(x, functools.cache(_namespace), keeps=True)
        for x in ("distribute", "saved_model", "experimental")
    },
)
vars(tensorflow.experimental)["dtensor"] = unhosted("tf.experimental.dtensor")


def _deferred(name: str, fromlist: Any) -> ModuleType:
    if fromlist:
        return View(Deferred(name), **{child: Deferred(f"{name}.{child}") for child in fromlist})
    root, _, child = name.partition(".")
    found = _roots.setdefault(root, Deferred(root))
    if child:
        setattr(found, child, Deferred(name))
    return found


_roots: dict[str, ModuleType] = {}


def outside(name: str, importer: Any, fromlist: Any) -> Any:
    """The answer to an import by Keras of another package, or None for the ordinary one."""
    root, at = name.partition(".")[0], (importer or {}).get("__name__", "")
    if root == "tensorflow":
        if (found := modules.module_for(name, tensorflow)) is None:
            raise ModuleNotFoundError(f"Keras imports {name}, which tfbind does not offer.", name=name)
        return found if fromlist else tensorflow
    if name == "os" and at == "keras.src.backend.config":
        return View(os, environ={**os.environ, "KERAS_BACKEND": "tensorflow"})
    if name == "jax" and at == "keras.src.callbacks.orbax_checkpoint" and "jax" not in sys.modules:
        if (
            sys._getframe(2).f_code.co_name == "<module>"
        ):  # it only mends old versions of JAX, if that is there
            raise ImportError(name)
    if (
        root in _SELDOM_USED
        and at.startswith("keras.src.")
        and not at.endswith("_test")
        and amending.is_tested()
    ):
        is_at_top = sys._getframe(2).f_code.co_name == "<module>"
        if is_at_top and root not in sys.modules and importlib.util.find_spec(root):
            return _deferred(name, fromlist)
    return None


@amends("backend.config")
def _settings(module: Any) -> None:
    module.os = os


@amends("utils.backend_utils")
def _backend(module: Any) -> None:
    @around(module, "in_tf_graph")
    def in_tf_graph(original: Any) -> bool:
        return original() or not tf.executing_eagerly()

    # It must not ask another `tensorflow` of this process.
    module.sys = View(sys, modules=_OtherModules())

    @around(module, "set_backend")
    def set_backend(_: Any, backend: str) -> None:
        if backend != "tensorflow":
            raise ValueError(f"On tfbind, Keras has only the `backend` 'tensorflow', and not {backend!r}.")


class _OtherModules:
    def __contains__(self, name: str) -> bool:
        return name in sys.modules

    def __getitem__(self, name: str) -> Any:
        return tensorflow if name == "tensorflow" else sys.modules[name]

    def get(self, name: str) -> Any:
        return tensorflow if name == "tensorflow" else sys.modules.get(name)


# Keras knows tensors and datasets by the names of TensorFlow's modules.


def _is_dataset(value: Any) -> bool:
    return "tfbind.data" in sys.modules and isinstance(
        value, (tf.data.Dataset, tensorflow.distribute.DistributedDataset)
    )


def _is_ragged(value: Any) -> bool:
    return hasattr(type(value), "row_splits") and isinstance(value, tf.RaggedTensor)


@amends("trainers.data_adapters", "utils.dataset_utils")
def _datasets(module: Any) -> None:
    module.is_tf_dataset = _is_dataset


@amends("trainers.data_adapters.data_adapter_utils")
def _tensors(module: Any) -> None:
    module.is_tensorflow_ragged = _is_ragged
    module.is_tensorflow_sparse = lambda value: isinstance(value, tf.SparseTensor)
    module.is_tensorflow_tensor = lambda value: (
        isinstance(value, (tf.Tensor, tf.SparseTensor)) or _is_ragged(value)
    )


@amends("utils.tf_utils")
def _ragged(module: Any) -> None:
    module.is_ragged_tensor = _is_ragged


@amends("keras")
def _all_names(module: Any) -> None:
    """TensorFlow's `tf.keras` lacks some of Keras's names, such as `saving`."""
    root = module._tf_keras.keras
    for ours, full in (root, module), (root.losses, module.losses), (root.metrics, module.metrics):
        for name, value in vars(full).items():
            if not name.startswith("_") and name not in ("src", "api"):
                vars(ours).setdefault(name, value)
    vars(root).setdefault("Constraint", module.constraints.Constraint)
    vars(module.saving).setdefault("model_from_json", module.models.model_from_json)
