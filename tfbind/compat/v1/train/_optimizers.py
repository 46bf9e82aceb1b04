"""v1's optimizers. Each is one native op per variable, in its forms for ref, resource, dense and sparse."""

from __future__ import annotations

import threading
import weakref
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._dispatch import opdef
from tfbind._graph.grouping import group
from tfbind._graph.scopes import control_dependencies
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind.compat.v1.train._optimizer import Optimizer


class _Prepared(threading.local):
    """By optimizer, the scalars of the step that this thread is running or tracing."""

    def __init__(self) -> None:
        self.scalars: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()


_prepared = _Prepared()


class _Native(Optimizer):
    """`_op` is the op's name after "Apply". Its inputs are filled in by their names, from `_inputs`."""

    _op: str
    _settings: dict[str, str]  # the op's scalar inputs, and the attributes that hold their values
    _state: dict[str, tuple[str, float]] = {}  # the op's state inputs, with each slot's name and first value

    def _create_slots(self, var_list: list[Any]) -> None:
        for variable in var_list:
            for slot_name, value in self._state.values():
                self._filled_slot(variable, value, slot_name, self._slot_op_name(slot_name))

    def _slot_op_name(self, slot_name: str) -> str:  # noqa: ARG002
        return self._name

    @property
    def _scalars(self) -> dict[str, Any]:
        return _prepared.scalars[self]

    def _prepare(self) -> None:
        _prepared.scalars[self] = {
            name: convert_to_tensor(self._call_if_callable(getattr(self, attribute)), name=name)
            for name, attribute in self._settings.items()
        }

    def _scalar(self, name: str, dtype: dtypes.DType) -> Any:
        """A scalar of this step. A Python float reaches float64 as it is, not as `_prepare` rounds it."""
        given = getattr(self, self._settings[name]) if name in self._settings else None
        if dtype is dtypes.float64 and type(given) is float:
            return as_operand(given, dtype)
        return cast_tensor(self._scalars[name], dtype)

    def _attrs(self) -> dict[str, Any]:
        return {}

    def _native(self, variable: Any, grad: Any, indices: Any = None) -> Any:
        dtype = variable.dtype.base_dtype
        inputs = {name: self._scalar(name, dtype) for name in self._scalars}
        inputs.update({name: self.get_slot(variable, slot) for name, (slot, _) in self._state.items()})
        inputs.update(var=variable, grad=grad, delta=grad, indices=indices)
        op_type = f"{'Resource' * variable._is_resource}{'Sparse' * (indices is not None)}Apply{self._op}"
        ordered = [inputs[arg.name] for arg in opdef.get(op_type).inputs]
        return getattr(ops, op_type)(*ordered, use_locking=self._use_locking, **self._attrs())

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return self._native(var, grad)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        return self._native(var, grad.values, grad.indices)


class GradientDescentOptimizer(_Native):
    """variable -= learning_rate · gradient.

    Args:
        learning_rate: A number, a tensor or a function.
        use_locking: Whether an update holds the variable's lock.
        name: The name of its ops.

    Example:
        >>> w = tf.Variable(1.0)
        >>> _ = tf.compat.v1.train.GradientDescentOptimizer(0.25).minimize(lambda: w * w, var_list=[w])
        >>> float(w)
        0.5
    """

    _op, _settings = "GradientDescent", {"alpha": "_learning_rate"}

    def __init__(self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent") -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _resource_apply_sparse_duplicate_indices(self, grad: Any, handle: Any, indices: Any) -> Any:
        steps = grad * self._scalar("alpha", grad.dtype)
        return ops.ResourceScatterSub(handle, indices, steps)

    def _apply_sparse_duplicate_indices(self, grad: Any, var: Any) -> Any:
        steps = grad.values * self._scalar("alpha", grad.dtype)
        return ops.ScatterSub(var, grad.indices, steps, use_locking=self._use_locking)


class MomentumOptimizer(_Native):
    """velocity = momentum · velocity + gradient; variable -= learning_rate · velocity."""

    _op, _settings = "Momentum", {"lr": "_learning_rate", "momentum": "_momentum"}
    _state = {"accum": ("momentum", 0.0)}

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._momentum, self._use_nesterov = learning_rate, momentum, use_nesterov

    def _attrs(self) -> dict[str, Any]:
        return {"use_nesterov": self._use_nesterov}


class AdamOptimizer(_Native):
    """Steps by the running mean of the gradient over the root of that of its square, both unbiased.

    Args:
        learning_rate: A number, a tensor or a function.
        beta1, beta2: How much of each running mean a step keeps.
        epsilon: What is added to the root, to keep it from zero.
        use_locking: Whether an update holds the variable's lock.
        name: The name of its ops and slots.

    Example:
        >>> w = tf.Variable(1.0)
        >>> _ = tf.compat.v1.train.AdamOptimizer(0.25).minimize(lambda: w * w, var_list=[w])
        >>> round(float(w), 4)
        0.75
    """

    _op, _settings = "Adam", {"lr": "_lr", "beta1": "_beta1", "beta2": "_beta2", "epsilon": "_epsilon"}
    _state = {"m": ("m", 0.0), "v": ("v", 0.0)}

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._beta1, self._beta2, self._epsilon = learning_rate, beta1, beta2, epsilon

    def _get_beta_accumulators(self) -> tuple[Any, Any]:
        """The variables that hold beta1 and beta2 to the power of the step."""
        return self._get_non_slot_variable("beta1_power", local.graph), self._get_non_slot_variable(
            "beta2_power", local.graph
        )

    def _create_slots(self, var_list: list[Any]) -> None:
        first = min(var_list, key=lambda variable: variable.name)
        self._create_non_slot_variable(self._call_if_callable(self._beta1), "beta1_power", first)
        self._create_non_slot_variable(self._call_if_callable(self._beta2), "beta2_power", first)
        super()._create_slots(var_list)

    def _prepare(self) -> None:
        super()._prepare()
        powers = map(convert_to_tensor, self._get_beta_accumulators())
        self._scalars.update(zip(("beta1_power", "beta2_power"), powers))

    def _scalar(self, name: str, dtype: dtypes.DType) -> Any:
        # The powers are float32 variables, and undo the bias only of betas that are rounded alike.
        return cast_tensor(self._scalars[name], dtype) if "beta" in name else super()._scalar(name, dtype)

    def _apply_sparse(self, grad: Any, var: Any) -> Any:
        # The means of every row decay in each step, so this is the dense update.
        return self._native(var, ops.UnsortedSegmentSum(grad.values, grad.indices, ops.Shape(var)[0]))

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        with control_dependencies([update for update in update_ops if update is not None]):
            advanced = [
                power.assign(
                    self._scalars[f"{beta}_power"] * self._scalars[beta], self._use_locking, read_value=False
                )
                for beta, power in zip(("beta1", "beta2"), self._get_beta_accumulators())
            ]
        return group(update_ops, advanced, name=name_scope)


class AdagradOptimizer(_Native):
    """Steps by the gradient over the root of the sum of all its squares so far."""

    _op, _settings = "Adagrad", {"lr": "_learning_rate"}

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"`initial_accumulator_value` must be positive, but is {initial_accumulator_value}."
            )
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._state = {"accum": ("accumulator", initial_accumulator_value)}


class RMSPropOptimizer(_Native):
    """Steps by the gradient over the root of its running mean square or, if `centered`, of its variance."""

    _settings = {"lr": "_learning_rate", "rho": "_decay", "momentum": "_momentum", "epsilon": "_epsilon"}

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._decay, self._momentum, self._epsilon = (
            learning_rate,
            decay,
            momentum,
            epsilon,
        )
        self._op = "CenteredRMSProp" if centered else "RMSProp"
        self._state = {
            "ms": ("rms", 1.0),
            **({"mg": ("mg", 0.0)} if centered else {}),
            "mom": ("momentum", 0.0),
        }


class AdadeltaOptimizer(_Native):
    """Scales the gradient by the root of the ratio of the running mean squares of steps and gradients."""

    _op, _settings = "Adadelta", {"lr": "_lr", "rho": "_rho", "epsilon": "_epsilon"}
    _state = {"accum": ("accum", 0.0), "accum_update": ("accum_update", 0.0)}

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr, self._rho, self._epsilon = learning_rate, rho, epsilon


class ProximalGradientDescentOptimizer(_Native):
    """Gradient descent, followed by the shrinking that L1 and L2 penalties call for."""

    _op, _settings = "ProximalGradientDescent", {"alpha": "_learning_rate", "l1": "_l1", "l2": "_l2"}

    def __init__(
        self,
        learning_rate: Any,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._l1, self._l2 = (
            learning_rate,
            l1_regularization_strength,
            l2_regularization_strength,
        )


class ProximalAdagradOptimizer(AdagradOptimizer):
    """Adagrad, followed by the shrinking that L1 and L2 penalties call for."""

    _op, _settings = "ProximalAdagrad", {"lr": "_learning_rate", "l1": "_l1", "l2": "_l2"}

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        super().__init__(learning_rate, initial_accumulator_value, use_locking, name)
        self._l1, self._l2 = l1_regularization_strength, l2_regularization_strength


class FtrlOptimizer(_Native):
    """Follow the regularized leader, with a learning rate for each element."""

    _op = "FtrlV2"
    _settings = {
        "lr": "_learning_rate",
        "l1": "_l1",
        "l2": "_l2",
        "l2_shrinkage": "_shrinkage",
        "lr_power": "_power",
        "beta": "_beta",
    }

    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
        beta: Any = None,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate, self._power, self._beta = (
            learning_rate,
            learning_rate_power,
            0.0 if beta is None else beta,
        )
        self._l1, self._l2 = l1_regularization_strength, l2_regularization_strength
        self._shrinkage = l2_shrinkage_regularization_strength
        if min(initial_accumulator_value, self._l1, self._l2, self._shrinkage, -self._power) < 0:
            raise ValueError(
                "`initial_accumulator_value` and the regularization strengths cannot be negative, and "
                "`learning_rate_power` cannot be positive."
            )
        self._state = {"accum": ("accum", initial_accumulator_value), "linear": ("linear", 0.0)}
        self._slot_op_names = {"accum": accum_name or name, "linear": linear_name or name}

    def _slot_op_name(self, slot_name: str) -> str:
        return self._slot_op_names[slot_name]

    def _scalar(self, name: str, dtype: dtypes.DType) -> Any:
        if name != "l2":
            return super()._scalar(name, dtype)
        # The op has no `beta`, which acts as a further L2 penalty.
        wide = dtype if dtype is dtypes.float64 else dtypes.float32
        l2, beta, rate = (_Native._scalar(self, each, wide) for each in ("l2", "beta", "lr"))
        return cast_tensor(l2 + beta / (2.0 * ops.Maximum(rate, 1e-36)), dtype)
