"""ExponentialMovingAverage."""

from __future__ import annotations

import contextlib
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._graph.collections import GraphKeys
from tfbind._graph.default import get_default_graph
from tfbind._graph.grouping import group
from tfbind._graph.scopes import init_scope, name_scope
from tfbind._runtime.devices import device
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import unwrapped
from tfbind._variables.variable import Variable


def _stored_name(source: Any) -> str:
    """What a Saver calls a variable or tensor."""
    return getattr(source, "name", "Tensor").partition(":")[0]


class ExponentialMovingAverage:
    """Keeps averages that each `apply` moves towards their variables by `1 - decay` of the distance.

    With `num_updates`, the decay is at most `(1 + num_updates) / (10 + num_updates)`.
    """

    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        if zero_debias:
            raise ValueError("`zero_debias=True` is not supported.")
        self._decay, self._num_updates, self._name = decay, num_updates, name
        self._averages: dict[Any, Variable] = {}

    @property
    def name(self) -> str:
        """The last part of the averages' names."""
        return self._name

    def _new_average(self, source: Any) -> Variable:
        """A variable's average starts at its value, and a tensor's at zero."""
        place = source.device if isinstance(source, Variable) and source._graph is None else local.device
        with init_scope(), name_scope(""), device(place) if place else contextlib.nullcontext():
            if not isinstance(source, Variable):
                start = ops.Fill(source.shape, convert_to_tensor(0, source.dtype))
            elif local.graph is None:
                start = source.value()
            else:
                start = source.initialized_value()
                local.graph.add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, source)
            return Variable(start, trainable=False, name=self.average_name(source))

    def _share(self, dtype: dtypes.DType) -> Any:
        """1 - decay, worked out in at least 32 bits."""
        wide = dtype if dtype is dtypes.float64 else dtypes.float32
        decay = cast_tensor(self._decay, wide)
        if self._num_updates is not None:
            count = cast_tensor(self._num_updates, wide)
            decay = ops.Minimum(decay, (1 + count) / (10 + count))
        return cast_tensor(1 - decay, dtype)

    def apply(self, var_list: Any = None) -> Any:
        """Update the averages of these variables or tensors, by default the graph's trainable variables."""
        if var_list is None:
            var_list = get_default_graph().get_collection(GraphKeys.TRAINABLE_VARIABLES)
        sources = list(map(unwrapped, var_list))
        for source in sources:
            if not source.dtype.is_floating:
                raise TypeError(f"Only floats have a moving average, but got {source!r}.")
        shares = {dtype: self._share(dtype) for dtype in dict.fromkeys(x.dtype.base_dtype for x in sources)}
        updates = []
        for source in sources:
            if source.ref() not in self._averages:
                self._averages[source.ref()] = self._new_average(source)
            average = self._averages[source.ref()]
            change = (average - source) * shares[source.dtype.base_dtype]
            updates.append(average.assign_sub(change, read_value=False))
        return None if local.graph is None else group(updates, name=self._name)

    def average(self, var: Any) -> Variable | None:
        """The variable that holds the average of `var`, or None before its first `apply`."""
        return self._averages.get(unwrapped(var).ref())

    def average_name(self, var: Any) -> str:
        """The name that the average of `var` has, or would have, in a checkpoint."""
        average = self.average(var)
        return f"{_stored_name(unwrapped(var))}/{self._name}" if average is None else _stored_name(average)

    def variables_to_restore(self, moving_avg_variables: Any = None) -> dict[str, Any]:
        """For a Saver: loads the averages into their variables, and all other variables as usual."""
        collection = get_default_graph().get_collection
        if moving_avg_variables is None:
            keys = (GraphKeys.TRAINABLE_VARIABLES, GraphKeys.MOVING_AVERAGE_VARIABLES)
            moving_avg_variables = [variable for key in keys for variable in collection(key)]
        averaged = {self.average_name(variable): variable for variable in moving_avg_variables}
        taken = {unwrapped(variable).ref() for variable in averaged.values()}
        others = [
            variable for variable in collection(GraphKeys.GLOBAL_VARIABLES) if variable.ref() not in taken
        ]
        return {_stored_name(variable): variable for variable in others} | averaged
