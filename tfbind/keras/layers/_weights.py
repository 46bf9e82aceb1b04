"""The half of Layer that holds state: weights, sublayers, metrics and losses."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfbind._runtime.state import local
from tfbind._values import dtypes, literals
from tfbind._values.convert import convert_to_tensor, to_tensor
from tfbind._values.nest import flatten
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables.module import Module
from tfbind._variables.variable import VariableAggregation, VariableSynchronization
from tfbind.keras.layers import _edges, _tracking
from tfbind.keras.layers._weight import Variable, member, path

with_losses: dict[int, Any] = {}  # weak references to the layers whose calls add losses, by id


class _Gathered(NamedTuple):
    version: int
    layers: list[Any]  # all that are below, not the layer itself
    weights: list[Any]
    variables: list[Any]
    trainable: list[Any]


def unique(items: Iterable[Any]) -> list[Any]:
    """Each object once, where it first occurs."""
    return list({id(item): item for item in items}.values())


def checked_value(variable: Any, value: Any) -> Any:
    """`value` as a tensor that `variable` can take."""
    label = getattr(variable, "path", variable.name)
    try:
        array = literals.as_array(value)
        if array.dtype.kind in "SUO" and variable.dtype is not dtypes.string:
            raise TypeError(f"its elements are of type {array.dtype}")
        numeric = variable.dtype is not dtypes.string
        tensor = to_tensor(array.astype(variable.dtype.as_numpy_dtype) if numeric else array, variable.dtype)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{label} is {variable.dtype.name}, and cannot take its value: {error}") from None
    if not variable.shape.is_compatible_with(tensor.shape):
        raise ValueError(f"{label} has the shape {variable.shape}, but its value has {tensor.shape}.")
    return tensor


class scope_of:
    """A scope in which the paths of new weights go through `layer`."""

    def __init__(self, layer: Any) -> None:
        self._layer = layer

    def __enter__(self) -> None:
        outer = self._outer = path.layers
        if not outer or outer[-1] is not self._layer:
            path.layers = (*outer, self._layer)

    def __exit__(self, *exception: object) -> None:
        path.layers = self._outer


class _Losses(threading.local):
    """What a layer's last call added: in this thread, or in any if this one has never added to it."""

    __slots__ = ("_latest",)  # a slot is common to all threads

    def get(self) -> Sequence[Any]:
        return vars(self).get("own", getattr(self, "_latest", ()))

    def add(self, losses: Sequence[Any]) -> None:
        self.own = self._latest = (*vars(self).get("own", ()), *losses)

    def clear(self) -> None:
        self._latest = ()
        if "own" in vars(self):
            self.own = ()


class Stateful(Module):
    """Attributes are tracked as they are set, so that the lists of weights can be kept between uses."""

    _tracked: _tracking.Owned
    _gathered = _Gathered(-1, [], [], [], [])
    _trainable = True
    _call_losses: _Losses | None = None
    _dtype: dtypes.DType

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:  # noqa: ARG004
        layer = super().__new__(cls)
        vars(layer)["_tracked"] = _tracking.Owned()
        return layer

    def __setattr__(self, name: str, value: Any) -> None:
        if not hasattr(getattr(type(self), name, None), "fset"):
            value = _tracking.tracked(value, self._tracked)
        object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        self._tracked.forget(vars(self).get(name))
        object.__delattr__(self, name)

    def _set_untracked(self, **attributes: Any) -> None:
        """Store attributes without owning what is in them."""
        vars(self).update(attributes)

    def _checkpoint_edges(self) -> dict[str, Any]:
        return _edges.checkpoint_edges(self)

    def _saved_model_edges(self) -> dict[str, Any]:
        """Functions may also use the variables of seed generators and metrics, which checkpoints omit."""
        return {"variables": self.variables, "trainable_variables": self.trainable_variables}

    def add_weight(
        self,
        shape: Any = None,
        initializer: Any = None,
        dtype: Any = None,
        trainable: bool | None = None,
        autocast: bool = True,
        regularizer: Any = None,
        constraint: Any = None,
        aggregation: Any = "none",
        overwrite_with_gradient: bool = False,
        name: str | None = None,
        synchronization: Any = "auto",
        getter: Any = None,
    ) -> Any:
        """A new weight of this layer: by default Glorot-uniform if it is a float, and zeros if not.

        It is trainable unless `trainable` is False or `synchronization` is ON_READ. `getter` makes the
        variable from the keywords name, shape, dtype, initializer, trainable, constraint, synchronization
        and aggregation.
        """
        from tfbind.keras import constraints, initializers, regularizers

        if isinstance(shape, str):
            raise ValueError(f"The first argument of add_weight is `shape`. Pass name={shape!r} by keyword.")
        if overwrite_with_gradient:
            raise ValueError("`overwrite_with_gradient` is not supported.")
        synchronization = member(VariableSynchronization, synchronization)
        on_read = synchronization is VariableSynchronization.ON_READ
        if on_read and trainable:
            raise ValueError("A weight whose `synchronization` is ON_READ cannot be `trainable`.")
        trainable = not on_read if trainable is None else bool(trainable)
        dtype = self._dtype if dtype is None else dtypes.as_dtype(dtype)
        if initializer is None:
            initializer = "glorot_uniform" if dtype.is_floating else "zeros"
        regularizer, constraint = regularizers.get(regularizer), constraints.get(constraint)
        options = {
            "name": name,
            "shape": () if shape is None else (shape,) if isinstance(shape, int) else tuple(shape),
            "dtype": dtype,
            "initializer": initializers.get(initializer),
            "trainable": trainable,
            "synchronization": synchronization,
            "aggregation": member(VariableAggregation, aggregation),
        }
        with scope_of(self):
            if getter is None:
                weight = Variable(autocast=autocast, **options)  # type: ignore[arg-type]
            else:
                weight = getter(constraint=constraint, **options)
        if not isinstance(weight, Operand) or not hasattr(weight, "assign"):
            raise TypeError(f"`getter` must return a variable, but returned {weight!r}.")
        weight.regularizer, weight.constraint = regularizer, constraint or weight.constraint
        self._tracked.note(weight)
        if not self._trainable:
            weight._trainable = False
        return weight

    add_variable = add_weight

    def _gather(self) -> _Gathered:
        found = self._gathered
        if found.version == _tracking.version:
            return found
        version, layers = _tracking.version, self._descendants({id(self)})
        weights: list[Any] = []
        variables: list[Any] = []
        for layer in (self, *layers):
            owned = layer._tracked
            own = owned.trainable + owned.fixed + [v for module in owned.modules for v in module.variables]
            weights += own
            variables += own + [seed.state for seed in owned.seeds]
            if owned.modules:  # they do not tell of their changes
                version = -1
        weights = unique(weights)
        trainable = [weight for weight in weights if weight.trainable]
        found = vars(self)["_gathered"] = _Gathered(version, layers, weights, unique(variables), trainable)
        return found

    def _descendants(self, seen: set[int]) -> list[Any]:
        found = []
        for layer in self._tracked.layers:
            if id(layer) not in seen:
                seen.add(id(layer))
                found += [layer, *layer._descendants(seen)]
        return found

    def _flatten_layers(self, include_self: bool = True, recursive: bool = True) -> list[Any]:
        return [self] * include_self + (self._gather().layers if recursive else self._tracked.layers)

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The layers below this one, and the other modules that they hold."""
        modules = [module for layer in self._flatten_layers() for module in layer._tracked.modules]
        below = [inner for module in modules for inner in (module, *module.submodules)]
        return tuple(unique(self._gather().layers + below))

    @property
    def weights(self) -> list[Variable]:
        """The layer's own weights, the trainable ones first, and then those of each sublayer."""
        return self._gather().weights[:]

    @property
    def variables(self) -> list[Variable]:
        """`weights`, and the state of the random generators."""
        return self._gather().variables[:]

    @property
    def trainable_variables(self) -> list[Variable]:
        """The weights that training changes."""
        return self._gather().trainable[:] if self._trainable else []

    trainable_weights = trainable_variables

    @property
    def non_trainable_weights(self) -> list[Variable]:
        """The other weights."""
        return [weight for weight in self._gather().weights if not (self._trainable and weight.trainable)]

    @property
    def non_trainable_variables(self) -> list[Variable]:
        """The variables that training does not change by gradients."""
        return [each for each in self._gather().variables if not (self._trainable and each.trainable)]

    @property
    def trainable(self) -> bool:
        """Whether training changes the weights. Setting it reaches all sublayers."""
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        value = self._trainable = bool(value)
        owned = self._tracked
        for module in owned.modules:
            owned.trainable += [v for v in module.trainable_variables if not value]
        for variable in owned.trainable:
            variable._trainable = value
        for layer in owned.layers:
            layer.trainable = value
        _tracking.changed()

    @property
    def metrics(self) -> list[Any]:
        """The metrics in the attributes of this layer and its sublayers."""
        below = [metric for layer in self._tracked.layers for metric in layer.metrics]
        return unique(self._tracked.metrics + below)

    @property
    def metrics_variables(self) -> list[Variable]:
        """The variables of `metrics`."""
        return [variable for metric in self.metrics for variable in metric.variables]

    def get_weights(self) -> list[np.ndarray]:
        """Copies of `weights`."""
        return [np.asarray(weight.numpy()) for weight in self.weights]

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Assign all of `weights`, or none if any value does not fit."""
        own = self.weights
        if len(own) != len(weights):
            raise ValueError(
                f"The layer {self.name!r} has {len(own)} weights, but got {len(weights)} values."
            )
        try:
            values = [checked_value(weight, value) for weight, value in zip(own, weights)]
        except ValueError as error:
            raise ValueError(f"The weights of the layer {self.name!r} were not set: {error}") from None
        for weight, value in zip(own, values):
            weight.assign(value)

    def save_own_variables(self, store: Any) -> None:
        """Put the layer's own weights, without those of sublayers, into a dict-like store."""
        for at, variable in enumerate(self._own_variables()):
            store[str(at)] = variable

    def load_own_variables(self, store: Any) -> None:
        """Take the layer's own weights from what `save_own_variables` stored."""
        own = self._own_variables()
        if len(own) != len(store.keys()):
            hint = "" if getattr(self, "built", True) else " It is not built yet: call it once first."
            raise ValueError(f"It has {len(own)} weights, but the file holds {len(store.keys())}.{hint}")
        values = [checked_value(variable, store[str(at)]) for at, variable in enumerate(own)]
        for variable, value in zip(own, values):
            variable.assign(value)

    def _own_variables(self) -> list[Any]:
        owned = self._tracked
        inner = [variable for module in owned.modules for variable in module.variables]
        skipped = set(map(id, inner))
        return [each for each in owned.trainable + owned.fixed if id(each) not in skipped] + inner

    def add_loss(self, loss: Any) -> None:
        """From within `call`, add a tensor to `losses`, until the outermost layer is called again."""
        losses = flatten(loss)
        if not all(isinstance(each, Operand) for each in losses):
            raise ValueError(f"add_loss takes tensors that are computed in `call`, but got {loss!r}.")
        key = id(self)
        (self._call_losses or vars(self).setdefault("_call_losses", _Losses())).add(losses)
        with_losses[key] = weakref.ref(self, lambda _: with_losses.pop(key, None))

    def _clear_losses(self) -> None:
        for layer in self._flatten_layers():
            if layer._call_losses:
                layer._call_losses.clear()

    @property
    def losses(self) -> list[Tensor]:
        """The losses added in the last call, and the penalties of the trainable weights' regularizers."""
        layers = self._flatten_layers() if with_losses else ()
        found = [loss for layer in layers if layer._call_losses for loss in layer._call_losses.get()]
        if local.graph is None:  # those from a finished trace have no value
            found = [loss for loss in found if type(loss) is EagerTensor or hasattr(loss, "assign")]
        for weight in self.trainable_variables:
            regularizer = getattr(weight, "regularizer", None)
            if regularizer is not None:
                found.append(convert_to_tensor(regularizer(weight)))
        return found
