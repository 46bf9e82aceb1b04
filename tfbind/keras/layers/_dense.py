"""Dense."""

from __future__ import annotations

import numbers
from typing import Any

from tfbind._array import cast
from tfbind._values import ops
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras import activations, constraints, initializers, regularizers
from tfbind.keras.layers._input_spec import InputSpec
from tfbind.keras.layers._layer import Layer
from tfbind.keras.layers._symbolic import KerasTensor


# Not a `BuiltIn`: users' subclasses have names like those of its helpers, and mix in other layers.
class Dense(Layer):
    """`activation(inputs @ kernel + bias)` along the last axis. The kernel is (input size, units)."""

    units: int
    use_bias: bool
    activation: Any
    kernel_initializer: Any
    bias_initializer: Any
    kernel_regularizer: Any
    bias_regularizer: Any
    kernel_constraint: Any
    bias_constraint: Any

    def __init__(
        self,
        units: int,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        lora_rank: int | None = None,
        lora_alpha: int | None = None,
        quantization_config: Any = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(units, numbers.Integral) or units <= 0:
            raise ValueError(f"`units` of a Dense layer must be a positive integer, but got {units!r}.")
        if lora_rank or lora_alpha or quantization_config:
            raise ValueError("`lora_rank`, `lora_alpha` and `quantization_config` are not supported.")
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self.units, self.use_bias = int(units), use_bias
        self.activation = activations.get(activation)
        self.kernel_initializer = initializers.get(kernel_initializer)
        self.bias_initializer = initializers.get(bias_initializer)
        self.kernel_regularizer = regularizers.get(kernel_regularizer)
        self.bias_regularizer = regularizers.get(bias_regularizer)
        self.kernel_constraint = constraints.get(kernel_constraint)
        self.bias_constraint = constraints.get(bias_constraint)
        self.input_spec = InputSpec(min_ndim=2)
        self.supports_masking = True

    def build(self, input_shape: Any) -> None:
        """Make the kernel and the bias."""
        if not input_shape or input_shape[-1] is None:
            raise ValueError(f"{self.name!r} must know the size of the last axis, but got {input_shape}.")
        self.kernel = self.add_weight(
            (input_shape[-1], self.units),
            self.kernel_initializer,
            regularizer=self.kernel_regularizer,
            constraint=self.kernel_constraint,
            name="kernel",
        )
        self.bias = None
        if self.use_bias:
            self.bias = self.add_weight(
                (self.units,),
                self.bias_initializer,
                regularizer=self.bias_regularizer,
                constraint=self.bias_constraint,
                name="bias",
            )
        self.input_spec = InputSpec(min_ndim=2, axes={-1: input_shape[-1]})

    def call(self, inputs: Any) -> Any:
        """The outputs, whose last axis has the size `units`."""
        if len(getattr(inputs, "_dims", None) or ()) == 2 and inputs.dtype is self._dtype:
            outputs = ops.MatMul(inputs, self.kernel)
        else:
            outputs = self._product(inputs)
        if self.bias is not None:
            outputs = ops.BiasAdd(outputs, self.bias)
        return self.activation(outputs)

    def _product(self, inputs: Any) -> Any:
        if not inputs.dtype.is_numeric and not inputs.dtype.is_bool:
            raise ValueError(f"Expected numbers, but got a {inputs.dtype.name} tensor.")
        inputs = cast(inputs._as_tensor() if hasattr(inputs, "assign") else inputs, self._dtype)
        if not isinstance(inputs, Tensor):
            return ops.SparseTensorDenseMatMul(inputs.indices, inputs.values, inputs.dense_shape, self.kernel)
        if inputs._dims is None:
            return ops.BatchMatMulV2(inputs, self.kernel)
        rows = ops.MatMul(ops.Reshape(inputs, (-1, self.kernel.shape[0])), self.kernel)
        outputs = ops.Reshape(rows, [*dims_of(inputs)[:-1], self.units])
        outputs.set_shape((*inputs._dims[:-1], self.units))
        return outputs

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        """The output as a KerasTensor."""
        ours = getattr(self.activation, "__module__", "").startswith("tfbind.keras.activations")
        if type(self) is not Dense or not args or not ours or self.activation.__name__ == "glu":
            return super().compute_output_spec(*args, **kwargs)
        output = KerasTensor((*args[0].shape[:-1], self.units), self.dtype)
        output._keras_mask = args[0]._keras_mask
        return output

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this layer again."""
        config = {
            "units": self.units,
            "activation": activations.serialize(self.activation),
            "use_bias": self.use_bias,
        }
        for kind, module in (
            ("initializer", initializers),
            ("regularizer", regularizers),
            ("constraint", constraints),
        ):
            for name in (f"kernel_{kind}", f"bias_{kind}"):
                config[name] = module.serialize(getattr(self, name))
        return {**super().get_config(), **config}
