"""What every dataset is made of: a native handle and a spec, and the way from one dataset to the next."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._native import protos
from tfbind._runtime import context
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.data import _depth
from tfbind.data._elements import Holder, type_attrs
from tfbind.data._functions import ElementFunction

# Most ops call the attr `output_types`. These differ, or have none.
_TYPES_ATTR = dict.fromkeys(("TensorDataset", "TensorSliceDataset", "PaddedBatchDatasetV2"), "Toutput_types")


class DatasetBase(Holder):
    """The machinery under Dataset."""

    _family: Any  # the class of the datasets that are made from this one
    _kind = "_VariantDataset"  # what `repr` calls it
    _options = b""  # an Options proto, merged from all inputs

    @classmethod
    def _around(cls, handle: Any, spec: Any, step: float = 0) -> Any:
        if isinstance(handle, Tensor) and not hasattr(handle, "_depth"):
            _depth.measure(handle, step)
        return super()._around(handle, spec)

    @classmethod
    def _make(cls, op: str, inputs: Sequence[Any], spec: Any, name: str | None = None, **attrs: Any) -> Any:
        """Run a dataset op. In `inputs` a dataset stands for its handle, a function for its captures."""
        context.refuse_after_fork("A dataset")
        sources: list[DatasetBase] = []

        def native(value: Any) -> Any:
            if isinstance(value, DatasetBase):
                sources.append(value)
                return value._handle
            if isinstance(value, ElementFunction):
                return value.captured
            return [*map(native, value)] if type(value) is list else value

        described = type_attrs(spec, _TYPES_ATTR.get(op, "output_types"))
        if not described["output_shapes"]:
            raise ValueError(f"An element needs at least one tensor, but would be {spec}.")
        functions = {key: value for key, value in attrs.items() if isinstance(value, ElementFunction)}
        attrs = {key: value for key, value in attrs.items() if value is not None}  # older libraries lack some
        attrs.update(described, **{key: function.native for key, function in functions.items()})
        natives = [*map(native, inputs)]
        with recording_to():
            handle = getattr(ops, op)(*natives, name=name, **attrs)
        held = [x for part in natives if type(part) is list for x in part if hasattr(x, "_kept")]
        handle._kept = [*functions.values(), *(source._handle for source in sources), *held]
        made = cls._family._around(handle, spec, _depth.SHORT_STEPS.get(op, 1))
        made._kind = "_" + op.partition("Dataset")[0] + "Dataset"
        if options := b"".join(source._options for source in sources):
            made._options = protos.Options.FromString(options).SerializeToString()
        return made

    def _then(self, op: str, *inputs: Any, name: str | None = None, **attrs: Any) -> Any:
        """Run an op that takes this dataset first, and leaves its spec as it is."""
        return self._make(op, (self, *inputs), self._spec, name, **attrs)

    @property
    def _variant_tensor(self) -> Any:
        return self._handle

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype of the handle. Those of the elements are in `element_spec`."""
        return dtypes.variant

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{self._kind} element_spec={self._spec}>"


def keeps_resources() -> bool:
    """Whether state such as a cache belongs to the dataset. In a session it belongs to the iterator."""
    return local.graph is None or local.graph.building_function


def checked_dataset(value: Any, role: str) -> Any:
    """`value`, which must be a dataset."""
    if not isinstance(value, DatasetBase):
        raise TypeError(f"`{role}` must be a Dataset, but got a {type(value).__name__}.")
    return value
