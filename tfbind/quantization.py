"""Quantized tensors, and floats that are rounded as if they were, for training with that error."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor


def fake_quant_with_min_max_args(
    inputs: Any,
    min: float = -6,
    max: float = 6,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Tensor:
    """`inputs` clipped to the range, and rounded to one of 2**`num_bits` levels, of which one is zero."""
    return ops.FakeQuantWithMinMaxArgs(
        inputs, min=min, max=max, num_bits=num_bits, narrow_range=narrow_range, name=name
    )


def fake_quant_with_min_max_args_gradient(
    gradients: Any,
    inputs: Any,
    min: float = -6,
    max: float = 6,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Any:
    """`gradients` where `inputs` is within the range, and zero elsewhere."""
    return ops.FakeQuantWithMinMaxArgsGradient(
        gradients, inputs, min=min, max=max, num_bits=num_bits, narrow_range=narrow_range, name=name
    )


def fake_quant_with_min_max_vars(
    inputs: Any, min: Any, max: Any, num_bits: int = 8, narrow_range: bool = False, name: str | None = None
) -> Tensor:
    """`fake_quant_with_min_max_args` for a range that is two scalars, which have gradients."""
    return ops.FakeQuantWithMinMaxVars(
        inputs, min, max, num_bits=num_bits, narrow_range=narrow_range, name=name
    )


def fake_quant_with_min_max_vars_gradient(
    gradients: Any,
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Any:
    """The gradients of `fake_quant_with_min_max_vars` for its three inputs."""
    return ops.FakeQuantWithMinMaxVarsGradient(
        gradients, inputs, min, max, num_bits=num_bits, narrow_range=narrow_range, name=name
    )


def fake_quant_with_min_max_vars_per_channel(
    inputs: Any, min: Any, max: Any, num_bits: int = 8, narrow_range: bool = False, name: str | None = None
) -> Tensor:
    """`fake_quant_with_min_max_vars` with a range for each position along the last axis."""
    return ops.FakeQuantWithMinMaxVarsPerChannel(
        inputs, min, max, num_bits=num_bits, narrow_range=narrow_range, name=name
    )


def fake_quant_with_min_max_vars_per_channel_gradient(
    gradients: Any,
    inputs: Any,
    min: Any,
    max: Any,
    num_bits: int = 8,
    narrow_range: bool = False,
    name: str | None = None,
) -> Any:
    """The gradients of `fake_quant_with_min_max_vars_per_channel` for its three inputs."""
    return ops.FakeQuantWithMinMaxVarsPerChannelGradient(
        gradients, inputs, min, max, num_bits=num_bits, narrow_range=narrow_range, name=name
    )


def _axis(axis: int | None, input: Any) -> int:
    """The ops count axes from the front, and take -1 for none."""
    if axis is None or axis >= 0:
        return -1 if axis is None else axis
    rank = convert_to_tensor(input).shape.rank
    if rank is None or axis < -rank:
        raise ValueError(f"The `axis` {axis} needs an `input` whose rank is known and at least {-axis}.")
    return axis + rank


def quantize(
    input: Any,
    min_range: Any,
    max_range: Any,
    T: Any,
    mode: str = "MIN_COMBINED",
    round_mode: str = "HALF_AWAY_FROM_ZERO",
    name: str | None = None,
    narrow_range: bool = False,
    axis: int | None = None,
    ensure_minimum_range: float = 0.01,
) -> Any:
    """Floats as the quantized dtype `T`, with the range that was used. With `axis`, one per slice."""
    rounding = {"round_mode": round_mode, "narrow_range": narrow_range, "axis": _axis(axis, input)}
    return ops.QuantizeV2(
        input,
        min_range,
        max_range,
        T=T,
        mode=mode,
        ensure_minimum_range=ensure_minimum_range,
        name=name,
        **rounding,
    )


def dequantize(
    input: Any,
    min_range: Any,
    max_range: Any,
    mode: str = "MIN_COMBINED",
    name: str | None = None,
    axis: int | None = None,
    narrow_range: bool = False,
    dtype: Any = dtypes.float32,
) -> Tensor:
    """The floats that a quantized tensor stands for."""
    settings = {"mode": mode, "axis": _axis(axis, input), "narrow_range": narrow_range, "dtype": dtype}
    return ops.Dequantize(input, min_range, max_range, name=name, **settings)


def quantized_concat(
    concat_dim: Any, values: Any, input_mins: Any, input_maxes: Any, name: str | None = None
) -> Any:
    """Quantized tensors joined along an axis, with a range that covers all of theirs."""
    return ops.QuantizedConcat(concat_dim, values, input_mins, input_maxes, name=name)


def _round_trip(op: str, gradient: str) -> Callable[..., Tensor]:
    def quantize_and_dequantize(
        input: Any,
        input_min: Any,
        input_max: Any,
        signed_input: bool = True,
        num_bits: int = 8,
        range_given: bool = False,
        round_mode: str = "HALF_TO_EVEN",
        name: str | None = None,
        narrow_range: bool = False,
        axis: int | None = None,
    ) -> Tensor:
        levels = {"signed_input": signed_input, "num_bits": num_bits, "narrow_range": narrow_range}
        settings = {"range_given": range_given, "round_mode": round_mode, "axis": _axis(axis, input)}
        return getattr(ops, op)(input, input_min, input_max, name=name, **levels, **settings)

    quantize_and_dequantize.__doc__ = (
        f"Floats rounded to 2**`num_bits` levels. The gradient passes {gradient}."
    )
    return quantize_and_dequantize


quantize_and_dequantize = _round_trip("QuantizeAndDequantizeV2", "everywhere")
quantize_and_dequantize_v2 = _round_trip("QuantizeAndDequantizeV4", "within the range")

__all__ = [
    "dequantize",
    "fake_quant_with_min_max_args",
    "fake_quant_with_min_max_args_gradient",
    "fake_quant_with_min_max_vars",
    "fake_quant_with_min_max_vars_gradient",
    "fake_quant_with_min_max_vars_per_channel",
    "fake_quant_with_min_max_vars_per_channel_gradient",
    "quantize",
    "quantize_and_dequantize",
    "quantize_and_dequantize_v2",
    "quantized_concat",
]
serve_lazily(__name__)
