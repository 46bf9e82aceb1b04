"""InputSpec: what a layer demands of an input."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, nest


class InputSpec:
    """Demands on an input's dtype, rank and sizes. `axes` maps an axis to its size; None allows any."""

    def __init__(
        self,
        dtype: Any = None,
        shape: Any = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: dict[int, Any] | None = None,
        allow_last_axis_squeeze: bool = False,
        name: str | None = None,
        optional: bool = False,
    ) -> None:
        self.dtype = None if dtype is None else dtypes.as_dtype(dtype).name
        self.shape = None if shape is None else tuple(shape)
        self.ndim = ndim if self.shape is None else len(self.shape)
        self.max_ndim, self.min_ndim = max_ndim, min_ndim
        self.axes = {int(axis): size for axis, size in (axes or {}).items()}
        self.allow_last_axis_squeeze, self.name, self.optional = allow_last_axis_squeeze, name, optional

    def _unmet(self, value: Any) -> str | None:
        """The demand that a tensor does not meet."""
        if self.dtype is not None and dtypes.as_dtype(value.dtype).name != self.dtype:
            return f"the dtype {self.dtype}"
        dims = dims_of(value)
        if dims is None:
            return None
        wanted, rank = self.shape, len(dims)
        if self.allow_last_axis_squeeze and wanted is not None:
            dims = dims[:-1] if dims[-1:] == (1,) and rank > len(wanted) else dims
            wanted = wanted[:-1] if wanted[-1:] == (1,) and len(wanted) > rank else wanted
        if wanted is not None and (
            len(dims) != len(wanted)
            or any(None not in pair and pair[0] != pair[1] for pair in zip(dims, wanted))
        ):
            return f"the shape {self.shape}"
        if self.ndim is not None and rank != self.ndim and not self.allow_last_axis_squeeze:
            return f"{self.ndim} axes (ndim={self.ndim})"
        if self.max_ndim is not None and rank > self.max_ndim:
            return f"at most {self.max_ndim} axes (max_ndim={self.max_ndim})"
        if self.min_ndim is not None and rank < self.min_ndim:
            return f"at least {self.min_ndim} axes (min_ndim={self.min_ndim})"
        for axis, size in self.axes.items():
            if size is not None and (not -len(dims) <= axis < len(dims) or dims[axis] not in (size, None)):
                return f"the size {size} along axis {axis}"
        return None

    def __repr__(self) -> str:
        given = [f"{name}={value}" for name, value in vars(self).items() if value or value == ()]
        return f"InputSpec({', '.join(given)})"


def dims_of(value: Any) -> tuple[Any, ...] | None:
    """The shape of any kind of tensor as a tuple, or None if the rank is unknown."""
    shape = value.shape
    return shape._dims if hasattr(shape, "_dims") else None if shape is None else tuple(shape)


def check_inputs(specs: Any, inputs: Any, layer_name: str) -> None:
    """Raise ValueError unless the inputs meet the specs."""
    specs = nest.flatten(specs)
    if isinstance(inputs, dict) and all(spec is not None and spec.name in inputs for spec in specs):
        inputs = [inputs[spec.name] for spec in specs]
    inputs = nest.flatten(inputs)
    if len(inputs) != len(specs):
        raise ValueError(f"The layer {layer_name!r} expects {len(specs)} input(s), but got {len(inputs)}.")
    for at, (spec, value) in enumerate(zip(specs, inputs)):
        if spec is None or value is None and spec.optional:
            continue
        if not hasattr(value, "shape"):
            raise ValueError(f"Input {at} of the layer {layer_name!r} must be a tensor, but got {value!r}.")
        if demand := spec._unmet(value):
            raise ValueError(
                f"Input {at} of the layer {layer_name!r} is incompatible with it: expected {demand}, but got "
                f"a {dtypes.as_dtype(value.dtype).name} tensor of shape {dims_of(value)}."
            )
