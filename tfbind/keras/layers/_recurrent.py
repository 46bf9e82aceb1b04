"""Recurrent layers: a cell, run over the steps of sequences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfbind._array import cast
from tfbind._runtime.state import local
from tfbind._values import dtypes, nest, ops
from tfbind._values.nest import listed
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras import activations
from tfbind.keras.layers._builtin import BuiltIn, as_mask, known, rank, revived
from tfbind.keras.layers._cells import (
    Cell,
    GRUCell,
    LSTMCell,
    SimpleRNNCell,
    StackedRNNCells,
    Step,
    check_cell,
    initial_state_of,
    output_size_of,
    zeros,
)
from tfbind.keras.layers._input_spec import InputSpec
from tfbind.keras.layers._steps import run_steps, swap_batch_and_time
from tfbind.keras.layers._weight import Variable

if TYPE_CHECKING:
    from typing_extensions import Self


class RNN(BuiltIn):
    """Runs a cell, or a list of cells in turn, over inputs of shape (batch, steps, ...).

    A cell has `state_size`, and a `call(inputs, states)` that gives its output and its new states.
    A masked step keeps the states and repeats the previous output. As in Keras 3.16, the mask ends
    here: set `supports_masking = True` to hand it on with the sequences.
    """

    _passes_masks = False

    def __init__(
        self,
        cell: Any,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        zero_output_for_mask: bool = False,
        **kwargs: Any,
    ) -> None:
        cell = StackedRNNCells(cell) if isinstance(cell, (list, tuple)) else cell
        check_cell(cell)
        self._init(locals())
        self.state_size = listed(cell.state_size)
        self.input_spec = InputSpec(min_ndim=3)
        self._set_untracked(states=None)

    def build(self, sequences_shape: Any, initial_state_shape: Any = None) -> None:  # noqa: ARG002
        """Build the cell, and the variables for the states if the layer is stateful."""
        batch, _, *features = sequences_shape
        if self.stateful and batch is None:
            raise ValueError(
                f"{self.name!r} is stateful, so it must know the batch size: give the Input one."
            )
        if not self.cell.built:
            self.cell.build((batch, *features))
        axes = {0: batch} if self.stateful else {}
        if isinstance(self.cell, Cell):
            self.input_spec = InputSpec(ndim=3, axes={**axes, -1: self.cell.kernel.shape[0]})
        else:
            self.input_spec = InputSpec(min_ndim=3, axes=axes)
        if self.stateful:
            from tfbind._graph.scopes import init_scope

            with init_scope():
                states = self.get_initial_state(batch)
                states = nest.map_structure(lambda x: Variable(x, trainable=False, name="rnn_state"), states)
            self._set_untracked(states=states)

    def get_initial_state(self, batch_size: Any) -> list[Any]:
        """The states that a sequence starts with."""
        return initial_state_of(self.cell, batch_size)

    def reset_state(self) -> None:
        """Set the states of a stateful layer to zero."""
        for state in nest.flatten(self.states or []):
            state.assign(ops.ZerosLike(state))

    def reset_states(self) -> None:
        """The same as `reset_state`."""
        self.reset_state()

    def compute_mask(self, _: Any, mask: Any) -> Any:
        """The mask of the steps if they are returned, and None for each state."""
        mask = nest.flatten(mask)[0] if self.return_sequences else None
        return [mask, *[None] * len(self.state_size)] if self.return_state else mask

    def call(self, sequences: Any, initial_state: Any = None, mask: Any = None, training: Any = False) -> Any:
        """The last output or all of them, and with `return_state` the last states after it."""
        x = self._floats(sequences) if isinstance(self.cell, Cell) else sequences
        batch, steps = dims_of(x)[:2]
        if x._dims[1] == 0 or self.unroll and x._dims[1] is None:
            raise ValueError(
                f"Expected at least one step, and a known number to `unroll`, but got {x.shape}."
            )
        states = self._first_states(initial_state, batch)
        x = swap_batch_and_time(x)
        if mask is not None:
            mask = swap_batch_and_time(as_mask(nest.flatten(mask)[0], 3))
            if not mask.shape.is_compatible_with(known([steps, batch, 1])):
                raise ValueError(f"Expected a mask of shape {sequences.shape[:2]}: one for each step.")
        if self.go_backwards:
            x, mask = ops.ReverseV2(x, (0,)), None if mask is None else ops.ReverseV2(mask, (0,))
        output, states = self._over_time(x, states, mask, training)
        if self.stateful:
            for variable, state in zip(nest.flatten(self.states), nest.flatten(states)):
                variable.assign(state)
        if self.return_sequences:
            output = swap_batch_and_time(output)
        return (output, *states) if self.return_state else output

    def _first_states(self, given: Any, batch: Any) -> list[Any]:
        if given is None and not self.stateful:
            return self.get_initial_state(batch)
        given = listed(self.states if given is None else given)
        leaves, sizes = [*map(self._floats, nest.flatten(given))], nest.flatten(self.state_size)
        wanted = [known([batch, size]) for size in sizes]
        if len(leaves) != len(sizes) or (
            isinstance(self.cell, (Cell, StackedRNNCells))
            and not all(leaf.shape.is_compatible_with(shape) for leaf, shape in zip(leaves, wanted))
        ):
            raise ValueError(
                f"Expected an `initial_state` of shapes {wanted}, but got {[x.shape for x in leaves]}."
            )
        if isinstance(self.cell, StackedRNNCells) and len(given) != len(self.state_size):
            given = [listed(size) for size in self.state_size]
        return nest.pack_sequence_as(given, leaves)  # type: ignore[no-any-return]

    def _over_time(self, x: Tensor, states: Any, mask: Any, training: Any) -> tuple[Any, Any]:
        """The outputs and the last states, for inputs and a mask whose first axis is time."""
        cell, batch = self.cell, dims_of(x)[1]
        if type(cell) in (SimpleRNNCell, LSTMCell, GRUCell) and cell.activity_regularizer is None:
            for_inputs, for_state = cell._draw_masks(batch, training)
            return self._loop(cell._stepper(for_state), cell._project(x, for_inputs), states, mask)

        def step(inputs: Tensor, states: Any) -> Any:
            output, new = cell(inputs, states, training=training)
            return output, nest.pack_sequence_as(states, nest.flatten(new))

        inner = [layer for layer in cell._flatten_layers() if isinstance(layer, Cell) and layer.built]
        try:
            for layer in inner:
                layer._set_untracked(_held=layer._draw_masks(batch, training))
            return self._loop(step, x, states, mask)
        finally:
            for layer in inner:
                layer._set_untracked(_held=None)

    def _loop(self, step: Step, x: Tensor, states: Any, mask: Any) -> tuple[Any, Any]:
        options = {"keep_all": self.return_sequences, "unroll": self.unroll}
        if mask is None:
            return run_steps(lambda row, states: step(row[0], states), [x], states, **options)

        def masked_step(row: Any, carried: Any) -> Any:
            (inputs, valid), (previous, states) = row, carried
            output, new = step(inputs, states)

            def chosen(fresh: Tensor, old: Any) -> Tensor:
                return ops.SelectV2(as_mask(valid, rank(fresh)), fresh, old)

            output = chosen(output, 0 if self.zero_output_for_mask else previous)
            return output, [output, nest.map_structure(chosen, new, states)]

        nothing = zeros([dims_of(x)[1], *listed(output_size_of(self.cell))], self._dtype)
        output, (_, states) = run_steps(masked_step, [x, mask], [nothing, states], **options)
        return output, states

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        """The layer for what `get_config` gave."""
        return cls(
            **{
                name: revived(value, custom_objects) if name == "cell" else value
                for name, value in config.items()
            }
        )


class _WithOwnCell(RNN):
    """A layer that takes the arguments of its cell, and shows them as its attributes."""

    _not_in_config = ("cell",)
    _OWN = ("return_sequences", "return_state", "go_backwards", "stateful", "unroll", "activity_regularizer")

    def _init_with(self, cell_class: Any, name: str, given: dict[str, Any]) -> None:
        kwargs = dict(given["kwargs"])
        rest = {key: value for key, value in given.items() if key not in ("self", "__class__", "kwargs")}
        own = {key: rest.pop(key) for key in self._OWN}
        use_cudnn = rest.pop("use_cudnn", False)
        if use_cudnn not in ("auto", False):
            raise self._refuse("use_cudnn", '"auto" or False, since cuDNN is not supported', use_cudnn)
        if "implementation" in kwargs:
            rest["implementation"] = kwargs.pop("implementation")
        cell = cell_class(
            **rest, name=name, dtype=kwargs.get("dtype"), trainable=kwargs.get("trainable", True)
        )
        super().__init__(cell, **own, **kwargs)
        self.use_cudnn = use_cudnn
        self.input_spec = InputSpec(ndim=3)
        self._config_names += (*cell._config_names, "activity_regularizer")

    def __getattr__(self, name: str) -> Any:
        cell = vars(self).get("cell")
        if cell is None or name not in cell._config_names:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(cell, name)


class SimpleRNN(_WithOwnCell):
    """A SimpleRNNCell over sequences. RNN tells what the flags do."""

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
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        self._init_with(SimpleRNNCell, "simple_rnn_cell", locals())


class GRU(_WithOwnCell):
    """A GRUCell over sequences. RNN tells what the flags do."""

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
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        seed: int | None = None,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        reset_after: bool = True,
        use_cudnn: Any = "auto",
        **kwargs: Any,
    ) -> None:
        self._init_with(GRUCell, "gru_cell", locals())


class LSTM(_WithOwnCell):
    """An LSTMCell over sequences. RNN tells what the flags do.

    Where it can, it runs as one fused kernel, which has only a first derivative. Nested and persistent
    tapes get plain ops instead, and so does `use_cudnn=False`.
    """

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
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        recurrent_constraint: Any = None,
        bias_constraint: Any = None,
        dropout: float = 0.0,
        recurrent_dropout: float = 0.0,
        seed: int | None = None,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        stateful: bool = False,
        unroll: bool = False,
        use_cudnn: Any = "auto",
        **kwargs: Any,
    ) -> None:
        self._init_with(LSTMCell, "lstm_cell", locals())

    def _can_fuse(self) -> bool:
        cell, tapes = self.cell, local.recorders
        return bool(
            self.use_cudnn
            and not self.unroll
            and cell.activation is activations.tanh
            and cell.recurrent_activation is activations.sigmoid
            and cell.implementation == 2
            and self._dtype is dtypes.float32
            and (not tapes or len(tapes) == 1 and not getattr(tapes[0], "_persistent", True))
        )

    def _over_time(self, x: Tensor, states: Any, mask: Any, training: Any) -> tuple[Any, Any]:
        cell, (steps, batch, _) = self.cell, dims_of(x)
        if mask is not None or x.shape[1] == 0 or not self._can_fuse():
            return super()._over_time(x, states, mask, training)
        for kept in cell._draw_masks(batch, training)[0]:
            x = x * kept
        kernel = ops.ConcatV2([cell.kernel, cell.recurrent_kernel], 0)
        bias = zeros([4 * cell.units], x.dtype) if cell.bias is None else cell.bias
        peepholes = [zeros([cell.units], x.dtype)] * 3
        results = ops.BlockLSTMV2(
            cast(steps, dtypes.int64), x, states[1], states[0], kernel, *peepholes, bias
        )
        h, c = results[6], results[1]
        last = h[-1]
        return h if self.return_sequences else last, [last, c[-1]]
