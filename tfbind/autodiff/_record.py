"""What the backward pass knows of one op: the `op` that a gradient rule receives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._values.dtypes import DType
from tfbind._values.layout import layout_of
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.autodiff._registry import Rule


def shape_for(key: Any) -> Any:
    """`shape_of` for a key. Only a tensor in a graph has an unknown shape, and its key keeps it."""
    layout = layout_of(key)
    return layout.dims if layout.known else shape_of(key.tensor)


def is_kept(which: Any, count: int) -> list[bool]:
    """Expand a rule's `inputs` or `outputs` option to one flag per tensor. Positions may be negative."""
    return (
        [which] * count
        if type(which) is bool
        else [at in which or at - count in which for at in range(count)]
    )


def _kept(tensors: Sequence[Tensor], which: Any) -> Any:
    return [tensor if keep else None for tensor, keep in zip(tensors, is_kept(which, len(tensors)))]


class Record:
    """`inputs` and `outputs` hold what the rule keeps, and None elsewhere. `wanted` is per input.

    The dtypes and shapes of all inputs and outputs are known, whether or not they are kept.
    """

    __slots__ = ("plan", "rule", "input_keys", "output_keys", "inputs", "outputs", "wanted")
    output_keys: Any
    inputs: Any
    outputs: Any
    wanted: list[bool]

    def __init__(
        self,
        plan: Any,
        rule: Rule | None,
        input_keys: Any,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
    ) -> None:
        self.plan = plan
        self.rule = rule
        self.input_keys = input_keys
        self.output_keys = (outputs[0]._key,) if len(outputs) == 1 else [tensor._key for tensor in outputs]
        keep = True if rule is None else rule.inputs  # a rule may yet be registered
        self.inputs = inputs if keep is True else keep and _kept(inputs, keep)
        keep = True if rule is None else rule.outputs
        self.outputs = outputs if keep is True else keep and _kept(outputs, keep)

    @staticmethod
    def of_keys(plan: Any, rule: Rule, keys: Sequence[Any], kept: Sequence[Any]) -> Record:
        """The record for the keys of the inputs and then the outputs, and as many tensors or Nones."""
        record, count = Record.__new__(Record), len(plan.args)
        record.plan, record.rule = plan, rule
        record.input_keys, record.output_keys = keys[:count], keys[count:]
        record.inputs, record.outputs = rule.inputs and kept[:count], rule.outputs and kept[count:]
        return record

    @property
    def type(self) -> str:
        """The op's type, such as "MatMul"."""
        return self.plan.type

    name = type

    def get_attr(self, name: str) -> Any:
        """An attr in its normal form (see _dispatch/attrs.py), so a string is bytes."""
        attrs = self.plan.attrs
        if name in attrs:
            return attrs[name]
        inferred = name in self.plan.op.inferred_attrs
        return self.plan.attr(name, [layout_of(key).dtype for key in self.input_keys] if inferred else ())

    def attrs(self, *names: str) -> dict[str, Any]:
        """These attrs as keywords, for passing on to a gradient op."""
        return {name: self.get_attr(name) for name in names}

    def input_dtype(self, at: int) -> DType:
        """The dtype of an input."""
        return layout_of(self.input_keys[at]).dtype.base_dtype

    def input_dims(self, at: int) -> Any:
        """The static shape of an input, like `Tensor._dims`."""
        return layout_of(self.input_keys[at]).dims

    def input_shape(self, at: int) -> Any:
        """The shape of an input, like `shape_of`: a tuple of ints if known, else an int32 vector."""
        return shape_for(self.input_keys[at])

    def output_dims(self, at: int) -> Any:
        """The static shape of an output."""
        return layout_of(self.output_keys[at]).dims

    def output_shape(self, at: int) -> Any:
        """The shape of an output, like `input_shape`."""
        return shape_for(self.output_keys[at])
