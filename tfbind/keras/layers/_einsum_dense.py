"""EinsumDense."""

from __future__ import annotations

import copy
import re
from typing import Any

from tfbind._values import ops
from tfbind.keras import initializers
from tfbind.keras.layers._builtin import BuiltIn
from tfbind.keras.layers._input_spec import InputSpec

_FORMS = (r"(\w+),(\w+)->(\w+)", r"\.\.\.(\w+),(\w+)->\.\.\.(\w+)", r"(\w{2,})\.\.\.,(\w+)->(\w+)\.\.\.")


class EinsumDense(BuiltIn):
    """`activation(einsum(equation, inputs, kernel) + bias)`.

    `output_shape` leaves out the batch axis and what "..." stands for, and may have None for sizes that
    come from the input. The bias varies along the output's letters in `bias_axes`.
    """

    _not_in_config = ("lora_rank", "lora_alpha", "partial_output_shape")

    def __init__(
        self,
        equation: str,
        output_shape: Any,
        activation: Any = None,
        bias_axes: str | None = None,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        lora_rank: int | None = None,
        lora_alpha: int | None = None,
        quantization_config: Any = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())
        self._config_names += ("activity_regularizer",)
        self.output_shape = tuple(output_shape) if hasattr(output_shape, "__iter__") else (output_shape,)
        self.partial_output_shape = self.output_shape
        self._equation = equation.replace(" ", "")
        matches = [match for form in _FORMS if (match := re.fullmatch(form, self._equation))]
        if not matches:
            raise self._refuse("equation", 'like "ab,bc->ac", "...b,bc->...c" or "ab...,bc->ac..."', equation)
        self._letters = matches[0].groups()

    def _sizes(self, shape: Any) -> dict[str, Any]:
        """The size for each letter of the input and of the output."""
        given, _, wanted = self._letters
        leading = self._equation.startswith("...")
        if len(shape) < len(given) or len(shape) > len(given) and "..." not in self._equation:
            raise ValueError(
                f"{self.name!r} expects the axes {self.equation.partition(',')[0]!r}, but got {shape}."
            )
        sizes = dict(zip(given, shape[-len(given) :] if leading else shape))
        named = wanted if leading else wanted[1:]
        if (
            len(self.output_shape) < len(named)
            or len(self.output_shape) > len(named)
            and "..." not in self._equation
        ):
            raise self._refuse("output_shape", f"one size for each of {named!r}", self.output_shape)
        for letter, size in zip(named, self.output_shape[-len(named) :] if leading else self.output_shape):
            if size is not None and sizes.get(letter) not in (None, size):
                raise self._refuse(
                    "output_shape", f"{sizes[letter]} for {letter!r}, like the input", self.output_shape
                )
            sizes[letter] = sizes.get(letter) if size is None else size
        return sizes

    def build(self, input_shape: Any) -> None:
        """Make the kernel and the bias."""
        (given, own, wanted), sizes = self._letters, self._sizes(input_shape)
        if set(wanted) - set(given + own) or set(self.bias_axes or "") - set(wanted):
            raise ValueError(f"In {self.equation!r}, the output or `bias_axes` has a letter from nowhere.")
        if unknown := [letter for letter in own + (self.bias_axes or "") if sizes.get(letter) is None]:
            raise ValueError(f"{self.name!r} must know the size of {unknown[0]!r} in {self.equation!r}.")
        initializer = self.kernel_initializer
        if isinstance(initializer, initializers.VarianceScaling) and initializer.input_axes is None:
            initializer = copy.copy(initializer)
            initializer.input_axes = [at for at, letter in enumerate(own) if letter not in wanted]
            initializer.output_axes = [at for at, letter in enumerate(own) if letter not in given]
        self.kernel = self._weight("kernel", [sizes[letter] for letter in own], initializer=initializer)
        self.bias = None
        if self.bias_axes:
            start = min(map(wanted.index, self.bias_axes))
            shape = [sizes[letter] if letter in self.bias_axes else 1 for letter in wanted[start:]]
            trailing = len(input_shape) - len(given) if self._equation.endswith("...") else 0
            self.bias = self._weight("bias", shape + [1] * trailing)
        offset = -len(given) if self._equation.startswith("...") else 0
        axes = {at + offset: sizes[letter] for at, letter in enumerate(given) if letter in own}
        self.input_spec = InputSpec(ndim=None if offset else len(input_shape), axes=axes)

    def call(self, inputs: Any, training: Any = None) -> Any:  # noqa: ARG002
        """The product with the kernel, plus the bias, through the activation."""
        x = ops.Einsum([self._floats(inputs), self.kernel], equation=self._equation)
        return self.activation(x if self.bias is None else ops.AddV2(x, self.bias))
