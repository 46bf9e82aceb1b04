"""Layer: building on first use, calling, masks, and configs."""

from __future__ import annotations

import functools
import inspect
import math
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tfbind import _configs
from tfbind._runtime.locks import build_once
from tfbind._runtime.state import local
from tfbind._values import nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.layout import SHIFT
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind.keras.layers._blame import blame
from tfbind.keras.layers._input_spec import check_inputs
from tfbind.keras.layers._masks import fill_in_masks, masks_of, with_masks
from tfbind.keras.layers._policy import DTypePolicy
from tfbind.keras.layers._signatures import Parameters, parameters_of, shapes_for
from tfbind.keras.layers._symbolic import KerasTensor, Node, infer, map_shapes, shapes_of
from tfbind.keras.layers._weights import Stateful, scope_of, with_losses

if TYPE_CHECKING:
    from typing_extensions import Self

_OUTSIDE: Any = object()
_MAX_ACCEPTED = 256


class _Calls(threading.local):
    training: Any = _OUTSIDE  # that of the innermost layer that is being called


_calls = _Calls()


def _marks_built(build: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(build)
    def wrapper(self: Layer, *args: Any, **kwargs: Any) -> None:
        with scope_of(self):
            build(self, *args, **kwargs)
        names = parameters_of(build.__get__(self)).positional or ("input_shape",)
        self._set_untracked(built=True, _build_shapes={**dict(zip(names, args)), **kwargs})

    return wrapper


def _with_updates(call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """For sessions: outputs whose fetching also moves averages, seeds and other state on."""
    from tfbind._tracing.effects import after_updates

    graph = local.graph
    since = graph.version
    return after_updates(call(*args, **kwargs), graph, since)


class Layer(Stateful):
    """A callable that owns weights. A subclass makes them in `build` and computes in `call`.

    - `__init__(self, ..., **kwargs)` passes `kwargs` on. Layers, variables, modules, metrics and seed
      generators in attributes are tracked, also inside lists, tuples and dicts.
    - `build(self, input_shape)` runs once, before the first call, with tuples for shapes. With several
      parameters, `x_shape` gets the shape of the argument `x` of `call`.
    - `call` gets tensors: arrays are converted, and floats are cast to `compute_dtype` if `autocast` is on.
      If it has a parameter `training`, that is what the caller or an enclosing layer was given. It must
      work with unknown sizes, since it also runs on placeholders to find the outputs for KerasTensors.
    - A tensor's mask is its `_keras_mask`. `call` gets that of its first argument as `mask`, and that of an
      argument `x` as `x_mask`. With `supports_masking`, the outputs get `compute_mask(inputs, mask)`.
    - `input_spec` is checked against the first argument, before and after `build`.
    - `compute_output_shape` is needed only where running `call` in a graph leaves a size unknown.
    - `get_config` adds the arguments of `__init__` to `super().get_config()`. Without it, they are those
      that the layer was made with.
    """

    built = False
    supports_jit = True
    _allow_non_tensor_positional_args = False
    _convert_input_args = True
    _accepted: Any = frozenset()  # the layouts of eager inputs for which there is nothing to do but `call`
    _parameters: Parameters
    _called = False
    _input_spec: Any = None
    _activity_regularizer: Any = None
    _supports_masking: bool | None = None
    _build_shapes: Any = None
    _input_shape_arg: Any = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "build" in vars(cls) or not hasattr(cls.build, "__wrapped__"):  # its own, or a mixin's
            cls.build = _marks_built(cls.build)  # type: ignore[method-assign]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        layer = super().__new__(cls)
        layer._set_untracked(_made_with=(args, kwargs), _inbound_nodes=[])
        return layer

    def __init__(
        self,
        *,
        activity_regularizer: Any = None,
        trainable: bool = True,
        dtype: Any = None,
        autocast: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        size, shape = kwargs.pop("input_dim", None), kwargs.pop("input_shape", None)
        if kwargs:
            raise ValueError(f"{type(self).__name__} has no arguments named {sorted(kwargs)}.")
        if name is not None and (not isinstance(name, str) or "/" in name):
            raise ValueError(f"The name of a layer must be a string without '/', but got {name!r}.")
        self._name = name or _configs.auto_name(type(self).__name__)
        self._input_shape_arg = (size,) if shape is None and size is not None else shape
        self._trainable, self.autocast = bool(trainable), autocast
        self.dtype_policy = dtype
        self.activity_regularizer = activity_regularizer

    # Settings

    @property
    def name(self) -> str:
        """The name that was given, or one made from the class's."""
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    @property
    def _scope_name(self) -> str:  # type: ignore[override]
        return f"{self._name.lstrip('_')}/"

    @property
    def dtype_policy(self) -> DTypePolicy:
        """The DTypePolicy. It can be set by a dtype."""
        return self._policy

    @dtype_policy.setter
    def dtype_policy(self, value: Any) -> None:
        self._policy = DTypePolicy(value)
        self._dtype, self._accepted = self._policy._dtype, frozenset()

    @property
    def dtype(self) -> str:
        """The name of the dtype of the weights and of the computation."""
        return self._dtype.name

    compute_dtype = variable_dtype = input_dtype = dtype

    @property
    def input_spec(self) -> Any:
        """An InputSpec for the first argument, or a list of them."""
        return self._input_spec

    @input_spec.setter
    def input_spec(self, spec: Any) -> None:
        self._set_untracked(_input_spec=spec, _accepted=frozenset())

    @property
    def activity_regularizer(self) -> Any:
        """A function of each output, whose result per sample goes to `losses`."""
        return self._activity_regularizer

    @activity_regularizer.setter
    def activity_regularizer(self, regularizer: Any) -> None:
        if regularizer is not None:
            from tfbind.keras import regularizers

            regularizer = regularizers.get(regularizer)
        self._set_untracked(_activity_regularizer=regularizer, _accepted=frozenset())

    @property
    def supports_masking(self) -> bool:
        """Whether outputs get masks. By default, whether `compute_mask` is overridden."""
        return self._overrides("compute_mask") if self._supports_masking is None else self._supports_masking

    @supports_masking.setter
    def supports_masking(self, value: bool) -> None:
        self._supports_masking = value

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Layer, method)

    # For subclasses

    @_marks_built
    def build(self, input_shape: Any) -> None:
        """Make the weights for inputs of this shape."""

    def call(self, *args: Any, **kwargs: Any) -> Any:
        """The computation."""
        raise NotImplementedError(f"{type(self).__name__} must define `call`.")

    def compute_mask(self, inputs: Any, previous_mask: Any) -> Any:  # noqa: ARG002
        """The mask of the outputs: by default that of the inputs."""
        return previous_mask

    def compute_output_shape(self, *args: Any, **kwargs: Any) -> Any:
        """The shapes of the outputs for inputs of these shapes. It builds the layer."""
        inputs = [self._stand_ins(shape) for shape in args]
        named = {name.removesuffix("_shape"): self._stand_ins(shape) for name, shape in kwargs.items()}
        if len(named) == 1 and not inputs:
            inputs, named = list(named.values()), {}
        return shapes_of(self._traced_outputs(inputs, named))

    def _stand_ins(self, shapes: Any) -> Any:
        return map_shapes(lambda shape: KerasTensor(shape, self.input_dtype), shapes)

    def _traced_outputs(self, args: Any, kwargs: dict[str, Any]) -> Any:
        try:
            return infer(functools.partial(Layer.__call__, self), args, kwargs)
        finally:
            self._clear_losses()

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        """The outputs, as KerasTensors, for inputs that are such."""
        if not self._overrides("compute_output_shape"):
            return self._traced_outputs(args, kwargs)
        try:
            outputs = self._traced_outputs(args, kwargs)
        except Exception:
            if type(self).call.__module__.startswith("tfbind."):
                raise
            outputs = None  # a `call` that needs values can still be run eagerly
        known = [getattr(leaf, "shape", ()) for leaf in nest.flatten(outputs)]
        if outputs is not None and all(shape is not None and None not in shape[1:] for shape in known):
            return outputs
        shapes = shapes_for(self.compute_output_shape, parameters_of(self.call), args, kwargs)
        declared = map_shapes(
            lambda shape: KerasTensor(shape, self.dtype), self.compute_output_shape(**shapes)
        )
        if outputs is None:
            return declared
        for output, other in zip(nest.flatten(outputs), nest.flatten(declared)):
            if output.shape is None or len(output.shape) == len(other.shape):
                sizes = zip(output.shape or other.shape, other.shape)
                output.shape = tuple(second if first is None else first for first, second in sizes)
        return outputs

    # Calling

    def __call__(self, *args: Any, **kwargs: Any) -> Tensor | Any:
        x = args[0] if len(args) == 1 else None
        if (
            type(x) is not EagerTensor
            or x._key >> SHIFT not in self._accepted
            or (kwargs and (len(kwargs) > 1 or "training" not in kwargs))
            or local.graph is not None
            or getattr(x, "_keras_mask", None) is not None
        ):
            return self._call_fully(args, kwargs)
        outer = _calls.training
        if with_losses and outer is _OUTSIDE:
            self._clear_losses()
        training = kwargs["training"] if kwargs else None
        if training is None:
            training = self._parameters.default_training if outer is None or outer is _OUTSIDE else outer
        _calls.training = training
        try:
            if self._parameters.has_training and (kwargs or training is not None):
                return self.call(x, training=training)
            return self.call(x)
        except Exception as error:
            blame(self, error, args)
            raise
        finally:
            _calls.training = outer

    def _converted(self, value: Any) -> Any:
        if type(value) is not EagerTensor and not isinstance(value, (Operand, nest.CompositeTensor)):
            if type(value) is KerasTensor or not hasattr(value, "__array__"):
                return value
            floats = self.autocast and getattr(getattr(value, "dtype", None), "kind", "") == "f"
            value = convert_to_tensor(value, self._dtype if floats and self._dtype.is_floating else None)
        dtype = getattr(value, "dtype", self._dtype)
        if dtype is self._dtype or not (self.autocast and dtype.is_floating and self._dtype.is_floating):
            return value
        from tfbind._array import cast

        converted = cast(value, self._dtype)
        if (mask := getattr(value, "_keras_mask", None)) is not None:
            converted._keras_mask = mask
        return converted

    def _call_fully(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not self._called:
            if "_policy" not in vars(self):
                raise RuntimeError(f"{type(self).__name__}.__init__ must call super().__init__().")
            self._set_untracked(_parameters=parameters_of(self.call))
        given, parameters = args, self._parameters
        if "training" in parameters.positional[: len(args)]:
            at = parameters.positional.index("training")
            args, kwargs = args[:at], {**dict(zip(parameters.positional[at:], args[at:])), **kwargs}
        symbolic = False
        if len(args) == 1 and isinstance(args[0], Tensor) and (not kwargs or kwargs.keys() == {"training"}):
            args = (self._converted(args[0]),) if self._convert_input_args else args
        else:
            leaves = nest.flatten((args, kwargs))
            symbolic = any(type(leaf) is KerasTensor for leaf in leaves)
            if self._convert_input_args:
                args, kwargs = nest.pack_sequence_as((args, kwargs), list(map(self._converted, leaves)))
            for leaf in () if self._allow_non_tensor_positional_args else nest.flatten(args):
                if leaf is not None and not isinstance(leaf, (Operand, nest.CompositeTensor, KerasTensor)):
                    raise ValueError(
                        f"The layer {self.name!r} takes only tensors by position, but got {leaf!r}. "
                        "Make data an array, and pass settings by keyword."
                    )
        first = args[0] if args else kwargs.get(parameters.names[0]) if parameters.names else None
        if self._input_spec:
            check_inputs(self._input_spec, first, self.name)
        if not (self.built and self._called):  # another thread may be building it
            build_once(self, self._build_for, args, kwargs)
            if self._input_spec:
                check_inputs(self._input_spec, first, self.name)
        if symbolic:
            with scope_of(self):
                outputs = self.compute_output_spec(*args, **kwargs)
            return Node(self, args, kwargs, outputs).outputs
        if self._called:
            outputs = self._run(first, args, kwargs)
        else:
            with scope_of(self):
                outputs = self._run(first, args, kwargs)
            self._set_untracked(_called=True)
        if type(first) is EagerTensor and given and first is given[0] and not self._needs_full_call():
            kept = self._accepted if len(self._accepted) < _MAX_ACCEPTED else frozenset()
            self._set_untracked(_accepted=kept | {first._key >> SHIFT})
        return outputs

    def _needs_full_call(self) -> bool:
        """Whether there is work around `call` even for an input that is known to fit and has no mask."""
        return self._activity_regularizer is not None or self._overrides("compute_mask")

    def _build_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        shapes = shapes_for(self.build, self._parameters, args, kwargs)
        try:
            if shapes or not args or self.build.__wrapped__.__code__.co_argcount == 1:  # type: ignore[attr-defined]
                self.build(**shapes)
            else:
                self.build(shapes_of(args[0]))
        except Exception as error:
            blame(self, error, args)
            raise

    def _run(self, first: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        parameters, outer = self._parameters, _calls.training
        if with_losses and outer is _OUTSIDE:
            self._clear_losses()
        training = kwargs.get("training")
        if training is None:
            training = parameters.default_training if outer is None or outer is _OUTSIDE else outer
        if not parameters.has_training:
            kwargs.pop("training", None)
        elif training is not None:
            kwargs["training"] = training
        mask = masks_of(first)
        if parameters.masks:
            mask = fill_in_masks(parameters, args, kwargs, mask)
        call = self.call
        if local.graph is not None:
            from tfbind._tracing.autograph.conversion import converted_in_trace

            call = converted_in_trace(call)
            if outer is _OUTSIDE and not local.graph.building_function:
                call = functools.partial(_with_updates, call)
        _calls.training = training
        try:
            outputs = call(*args, **kwargs)
            if self._activity_regularizer is not None:
                self._penalize(outputs)
            return self._masked(first, outputs, mask) if self.supports_masking else outputs
        except Exception as error:
            blame(self, error, args)
            raise
        finally:
            _calls.training = outer

    def _penalize(self, outputs: Any) -> None:
        for output in nest.flatten(outputs):
            if isinstance(output, Tensor):
                penalty = convert_to_tensor(self._activity_regularizer(output))
                samples = ops.Shape(output)[0] if output.ndim else 1
                self.add_loss(penalty / ops.Cast(ops.Maximum(samples, 1), DstT=penalty.dtype))

    def _masked(self, inputs: Any, outputs: Any, mask: Any) -> Any:
        if mask is None and not self._overrides("compute_mask"):
            return outputs
        return with_masks(self.compute_mask, inputs, outputs, mask)

    # In a model

    def _first_node(self, what: str) -> Node:
        if not self._inbound_nodes:  # type: ignore[attr-defined]
            raise AttributeError(
                f"The layer {self.name!r} was never called on an Input, so it has no {what}."
            )
        return self._inbound_nodes[0]  # type: ignore[attr-defined,no-any-return]

    @property
    def input(self) -> Any:
        """The KerasTensor, or list of them, that the layer was first called on."""
        tensors = self._first_node("input").input_tensors
        return tensors[0] if len(tensors) == 1 else tensors[:]

    @property
    def output(self) -> Any:
        """The KerasTensor, or list of them, from that call."""
        tensors = self._first_node("output").output_tensors
        return tensors[0] if len(tensors) == 1 else tensors[:]

    def count_params(self) -> int:
        """The number of elements in `weights`."""
        if not self.built:
            raise ValueError(f"The layer {self.name!r} has no weights to count until it is built or called.")
        return sum(math.prod(weight.shape) for weight in self.weights)

    # Configs

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this layer again, without its weights."""
        config = {
            "name": self.name,
            "trainable": self.trainable,
            "dtype": _configs.describe(self._policy, "keras"),
        }
        if self._activity_regularizer is not None:
            from tfbind.keras import regularizers

            config["activity_regularizer"] = regularizers.serialize(self._activity_regularizer)
        return config if self._has_own_config() else self._config_from_arguments(config)

    def _has_own_config(self) -> bool:
        return self._overrides("get_config")

    def _config_from_arguments(self, base: dict[str, Any]) -> dict[str, Any]:
        args, kwargs = self._made_with  # type: ignore[attr-defined]
        init = self.__init__  # type: ignore[misc]
        parameters = parameters_of(init)
        config = {**dict(zip(parameters.positional, args)), **kwargs}
        if "input_shape" not in parameters.names:
            config.pop("input_shape", None)
        takes_any = getattr(init, "__wrapped__", init).__code__.co_flags & inspect.CO_VARKEYWORDS
        if len(args) > len(parameters.positional):
            raise NotImplementedError(f"{type(self).__name__} takes *args, so it must define `get_config`.")
        for name, value in {**base, "dtype": self.dtype}.items():
            if name not in parameters.names and takes_any or name == "name" and name in parameters.names:
                config[name] = value
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The layer for what `get_config` gave."""
        if cls.get_config is Layer.get_config:
            from tfbind.keras.saving import deserialize_keras_object

            config = deserialize_keras_object(config)
        return cls(**config)

    def get_build_config(self) -> dict[str, Any] | None:
        """The shapes that the layer was built for."""
        shapes = self._build_shapes
        if not shapes:
            return None
        return {"input_shape": next(iter(shapes.values()))} if len(shapes) == 1 else {"shapes_dict": shapes}

    def build_from_config(self, config: dict[str, Any] | None) -> None:
        """Build for the shapes that `get_build_config` gave."""
        if not config or self.built:
            return
        shapes = {name: map_shapes(tuple, shape) for name, shape in config.get("shapes_dict", {}).items()}
        args = [] if shapes else [map_shapes(tuple, config.get("input_shape"))]
        if self._has_own_build():
            self.build(*args, **shapes)
        if not all(layer.built for layer in self._flatten_layers()):
            self._build_by_running(args, shapes)

    def _has_own_build(self) -> bool:
        return type(self).build.__wrapped__ is not Layer.build.__wrapped__  # type: ignore[attr-defined]

    def _build_by_running(self, args: Any, shapes: dict[str, Any]) -> None:
        try:
            Layer.compute_output_shape(self, *args, **shapes)
        except Exception:  # noqa: S110  (shapes do not tell dtypes, so this may fail; a call builds the rest)
            pass

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={getattr(self, '_name', None)}, built={self.built}>"

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("_accepted", "_gathered", "_call_losses")
        }
