"""Short ways through the helpers that Keras calls for every op, for the usual case.

All else takes Keras's way.
"""

from __future__ import annotations

import functools
from typing import Any

import tfbind as tf
from tfbind._hosting.keras.amending import speeds_up
from tfbind._runtime.state import local
from tfbind._values.tensor import EagerTensor

_NAMES = frozenset({str, tf.DType, type, type(None)})  # what stands for a dtype, and never changes


@speeds_up("backend.common.dtypes", "backend.common.variables")
def _dtype_names(module: Any) -> None:
    original = vars(module).get("standardize_dtype")
    if original is None or original.__module__ != module.__name__ or hasattr(original, "__wrapped__"):
        return  # it has moved from the one module to the other
    known: dict[Any, str] = {}

    @functools.wraps(original)
    def standardize_dtype(dtype: Any) -> str:
        cls = type(dtype)
        if cls is not str and cls is not tf.DType:
            return original(dtype)
        key = dtype if cls is str else id(dtype)  # there is one object for each dtype
        return known.get(key) or known.setdefault(key, original(dtype))

    module.standardize_dtype = standardize_dtype


@speeds_up("backend.common.dtypes")
def _promotion(module: Any) -> None:
    original, config = module.result_type, module.config
    known: dict[Any, str] = {}

    @functools.wraps(original)
    def result_type(*dtypes: Any) -> str:
        if not _NAMES.issuperset(map(type, dtypes)):
            return original(*dtypes)
        key = (
            config.floatx(),
            vars(config).get("_X64_MODE"),
            *[x.name if type(x) is tf.DType else x for x in dtypes],
        )
        return known.get(key) or known.setdefault(key, original(*dtypes))

    module.result_type = result_type


@speeds_up("backend.tensorflow.core", "backend.tensorflow.ops.core")
def _conversion(module: Any) -> None:
    original = vars(module).get("convert_to_tensor")
    if original is None or hasattr(original, "__wrapped__"):
        return

    @functools.wraps(original)
    def convert_to_tensor(x: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
        if type(x) is EagerTensor and (dtype is None or type(dtype) is str and x.dtype.name == dtype):
            return x
        return original(x, dtype, *args, **kwargs)

    module.convert_to_tensor = convert_to_tensor
    to_tensor = module.Variable.__tf_tensor__

    def read(variable: Any, dtype: Any = None, name: Any = None) -> Any:
        value = variable.value
        if type(value) is tf.Variable and local.graph is None and dtype in (None, value._dtype):
            return value._as_tensor()
        return to_tensor(variable, dtype, name)

    module.Variable.__tf_tensor__ = read


@speeds_up("utils.python_utils")
def _logs(module: Any) -> None:
    original = module.pythonify_logs

    @functools.wraps(original)
    def pythonify_logs(logs: Any) -> dict[str, Any]:
        if not logs:
            return {}
        if all(type(x) is EagerTensor and x.dtype is tf.float32 and x._dims == () for x in logs.values()):
            return {name: float(EagerTensor.numpy(logs[name])) for name in sorted(logs)}
        return original(logs)

    module.pythonify_logs = pythonify_logs
