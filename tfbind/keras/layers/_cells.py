"""Recurrent cells: one step of a recurrent layer."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tfbind._values import nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import listed
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras import random
from tfbind.keras.layers._builtin import BuiltIn, known, rank, reshaped, revived

if TYPE_CHECKING:
    from typing_extensions import Self

Step = Callable[[Any, Any], tuple[Any, Any]]  # (input, states) -> (output, states)


def zeros(sizes: Any, dtype: Any) -> Tensor:
    """Zeros in a shape of ints and scalar tensors."""
    result = ops.Fill(list(sizes), convert_to_tensor(0, dtype))
    result.set_shape(known(sizes))
    return result


def initial_state_of(cell: Any, batch_size: Any) -> list[Any]:
    """The states that any cell starts with."""
    if hasattr(cell, "get_initial_state"):
        return listed(cell.get_initial_state(batch_size=batch_size))
    return [zeros([batch_size, size], cell.compute_dtype) for size in listed(cell.state_size)]


def output_size_of(cell: Any) -> Any:
    """The size of any cell's output: its `output_size`, or that of its first state."""
    return getattr(cell, "output_size", None) or nest.flatten(cell.state_size)[0]


def check_cell(cell: Any) -> None:
    """Raise ValueError unless `cell` can be stepped."""
    if not hasattr(cell, "call") or not hasattr(cell, "state_size"):
        raise ValueError(f"A recurrent cell must have `call` and `state_size`, but got {cell!r}.")


def _product(x: Tensor, kernel: Any) -> Tensor:
    if rank(x) == 2:
        return ops.MatMul(x, kernel)
    *outer, size = dims_of(x)
    return reshaped(ops.MatMul(ops.Reshape(x, [-1, size]), kernel), [*outer, kernel.shape[1]])


def dropped_product(x: Tensor, kernel: Any, masks: Any) -> Tensor:
    """`x @ kernel` under dropout masks: none, one for all gates, or one for each gate's columns."""
    if len(masks) <= 1:
        return _product(x * masks[0] if masks else x, kernel)
    parts = ops.Split(1, kernel, num_split=len(masks))
    return ops.ConcatV2([_product(x * mask, part) for mask, part in zip(masks, parts)], -1)


class Cell(BuiltIn):
    """A built-in cell. Its step has two halves, so that a layer can do the first for all steps at once.

    `_project` applies the kernel to the inputs, and `_stepper` gives the function that does the rest.
    """

    _gates = 1
    _held: Any = None  # the dropout masks, while a layer goes through a sequence
    _not_in_config = ("implementation",)

    def _init(self, given: dict[str, Any], **more: Any) -> None:
        super()._init(given, implementation=given["kwargs"].get("implementation", 2), **more)
        self._check_counts("units")
        self._check_rates("dropout", "recurrent_dropout")
        self._check_choice("implementation", 1, 2)
        if self.recurrent_dropout:
            self.implementation = 1
        self.seed_generator = random.SeedGenerator(self.seed)
        self.state_size: Any = self.units
        self.output_size = self.units

    def build(self, input_shape: Any) -> None:
        """Make the kernels and the bias, with the gates side by side."""
        width = self.units * self._gates
        self.kernel = self._weight("kernel", (self._size(input_shape, -1), width))
        self.recurrent_kernel = self._weight("recurrent_kernel", (self.units, width), "recurrent")
        self.bias = self._make_bias(width) if self.use_bias else None

    def _make_bias(self, width: int) -> Any:
        return self._weight("bias", (width,))

    def get_initial_state(self, batch_size: Any = None) -> list[Tensor]:
        """Zeros for each state."""
        return [zeros([batch_size, size], self._dtype) for size in listed(self.state_size)]

    def compute_output_shape(self, input_shape: Any, *_: Any, **__: Any) -> Any:
        """The shapes of the output and of the states."""
        return (input_shape[0], self.units), [(input_shape[0], size) for size in listed(self.state_size)]

    def _draw_masks(self, batch_size: Any, training: Any) -> list[list[Tensor]]:
        """The dropout masks of the inputs, and those of the state."""
        count = self._gates if self.implementation == 1 else 1
        masks: list[list[Tensor]] = [[], []]
        for drawn, rate, size in zip(
            masks, (self.dropout, self.recurrent_dropout), (self.kernel.shape[0], self.units)
        ):
            for _ in range(count if 0 < rate < 1 else 0):
                if training:
                    ones = zeros([batch_size, size], self._dtype) + 1
                    drawn.append(random.dropout(ones, rate, seed=self.seed_generator))
                else:  # Keras uses up the seeds in any case, and later masks depend on that
                    self.seed_generator.next()
        return masks

    def _project(self, x: Tensor, masks: Any) -> Tensor:
        z = dropped_product(x, self.kernel, masks)
        return z if self.bias is None else ops.BiasAdd(z, self.bias)

    def _stepper(self, masks: Any) -> Step:
        raise NotImplementedError

    def call(self, inputs: Any, states: Any, training: Any = False) -> Any:
        """The output and the new states."""
        x = self._floats(inputs)
        masks = self._held or (self._draw_masks(dims_of(x)[0], True) if training else ((), ()))
        output, new = self._stepper(masks[1])(self._project(x, masks[0]), listed(states))
        return output, new if isinstance(states, (list, tuple)) else new[0]


class SimpleRNNCell(Cell):
    """`activation(inputs @ kernel + state @ recurrent_kernel + bias)`, which is also the new state."""

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())

    def _stepper(self, masks: Any) -> Step:
        kernel, activation = convert_to_tensor(self.recurrent_kernel), self.activation

        def step(z: Tensor, states: Any) -> Any:
            h = activation(z + dropped_product(states[0], kernel, masks))
            return h, [h]

        return step

    def call(self, sequence: Any, states: Any, training: Any = False) -> Any:
        """The output and the new states."""
        return super().call(sequence, states, training)


class LSTMCell(Cell):
    """A step of an LSTM. The gates are input, forget, candidate and output, and the states are [h, c]."""

    _gates = 4

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        unit_forget_bias: bool = True,
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())
        self.state_size = [self.units, self.units]

    def _make_bias(self, width: int) -> Any:
        def forgetting_little(_: Any, dtype: Any = None) -> Tensor:
            before, after = (self.bias_initializer((self.units * n,), dtype=dtype) for n in (1, 2))
            return ops.ConcatV2([before, ops.OnesLike(before), after], 0)

        initializer = forgetting_little if self.unit_forget_bias else self.bias_initializer
        return self._weight("bias", (width,), initializer=initializer)

    def _stepper(self, masks: Any) -> Step:
        kernel, activation, gate = (
            convert_to_tensor(self.recurrent_kernel),
            self.activation,
            self.recurrent_activation,
        )

        def step(z: Tensor, states: Any) -> Any:
            h, c = states
            i, f, candidate, o = ops.Split(1, z + dropped_product(h, kernel, masks), num_split=4)
            c = gate(f) * c + gate(i) * activation(candidate)
            h = gate(o) * activation(c)
            return h, [h, c]

        return step


class GRUCell(Cell):
    """A step of a GRU. The gates are update, reset and candidate.

    With `reset_after`, the reset gate applies after the recurrent kernel, which has its own row of the bias.
    """

    _gates = 3

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        recurrent_initializer: Any = "orthogonal",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        recurrent_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        reset_after: bool = True,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())

    def _make_bias(self, width: int) -> Any:
        return self._weight("bias", (2, width) if self.reset_after else (width,))

    def _project(self, x: Tensor, masks: Any) -> Tensor:
        if self.bias is None or not self.reset_after:
            return super()._project(x, masks)
        return ops.BiasAdd(dropped_product(x, self.kernel, masks), self.bias[0])

    def _stepper(self, masks: Any) -> Step:
        kernel, activation, gate = (
            convert_to_tensor(self.recurrent_kernel),
            self.activation,
            self.recurrent_activation,
        )
        bias = self.bias[1] if self.reset_after and self.bias is not None else None
        if not self.reset_after:
            kernel, last = ops.SplitV(kernel, (2 * self.units, self.units), 1, num_split=2)

        def step(z: Tensor, states: Any) -> Any:
            h = states[0]
            update, reset, candidate = ops.Split(1, z, num_split=3)
            inner = dropped_product(h, kernel, masks if self.reset_after else masks[:2])
            inner = ops.Split(
                1, inner if bias is None else ops.BiasAdd(inner, bias), num_split=2 + bool(self.reset_after)
            )
            update, reset = gate(update + inner[0]), gate(reset + inner[1])
            recalled = reset * inner[2] if self.reset_after else dropped_product(reset * h, last, masks[2:])
            h = update * h + (1 - update) * activation(candidate + recalled)
            return h, [h]

        return step


class StackedRNNCells(BuiltIn):
    """Several cells as one: the output of each is the input of the next."""

    def __init__(self, cells: Any, **kwargs: Any) -> None:
        cells = list(cells)
        self._init(locals())
        for cell in cells:
            check_cell(cell)

    @property
    def state_size(self) -> list[Any]:
        """That of each cell."""
        return [cell.state_size for cell in self.cells]

    @property
    def output_size(self) -> Any:
        """That of the last cell."""
        return output_size_of(self.cells[-1])

    def get_initial_state(self, batch_size: Any = None) -> list[Any]:
        """The list of states of each cell."""
        return [initial_state_of(cell, batch_size) for cell in self.cells]

    def build(self, input_shape: Any) -> None:
        """Build each cell."""
        for cell in self.cells:
            if not cell.built:
                cell.build(input_shape)
            input_shape = (input_shape[0], output_size_of(cell))

    def call(self, inputs: Any, states: Any, training: Any = False, **kwargs: Any) -> Any:
        """The last cell's output, and the new states of each cell."""
        new = []
        for cell, own in zip(self.cells, states, strict=True):
            inputs, result = cell(inputs, listed(own), training=training, **kwargs)
            result = listed(result)
            new.append(result if isinstance(own, (list, tuple)) or len(result) > 1 else result[0])
        return inputs, new[0] if len(new) == 1 else new

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        """The cells for what `get_config` gave."""
        return cls(**{**config, "cells": [revived(cell, custom_objects) for cell in config["cells"]]})
