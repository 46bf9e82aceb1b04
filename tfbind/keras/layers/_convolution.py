"""Convolutions: plain, transposed, depthwise and separable."""

from __future__ import annotations

from typing import Any

from tfbind._values import ops
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras.layers._builtin import known
from tfbind.keras.layers._input_spec import InputSpec
from tfbind.keras.layers._spatial import Spatial
from tfbind.nn._backprop import input_gradient
from tfbind.nn._convolution import convolution, depthwise_conv2d


class _Convolution(Spatial):
    """A subclass makes its kernels in `_build_kernels`, and applies them in `_convolve`."""

    def _init(self, given: dict[str, Any], **more: Any) -> None:
        super()._init(given, **more)
        self._check_counts(*(name for name in ("filters", "groups", "depth_multiplier") if name in given))
        self._check_choice("padding", "valid", "same", *["causal"] * isinstance(self, Conv1D))
        for name in ("kernel_size", "strides", "dilation_rate"):
            setattr(self, name, self._per_axis(name, given[name]))
        self._dilated = max(self.dilation_rate) > 1
        if self._dilated and max(self.strides) > 1:
            raise self._refuse("strides", "1 where `dilation_rate` is above 1", self.strides)
        self._window = tuple(
            (size - 1) * rate + 1 for size, rate in zip(self.kernel_size, self.dilation_rate)
        )
        self._padding = "SAME" if self.padding == "same" else "VALID"
        self._attrs = {"strides": self._op_sizes(self.strides), "padding": self._padding}
        if self._dilated:
            self._attrs["dilations"] = self._op_sizes(self.dilation_rate)

    def build(self, input_shape: Any) -> None:
        """Make the kernels and the bias."""
        axis = 1 if self._first else -1
        if len(input_shape) != self.rank + 2:
            raise ValueError(f"{self.name!r} expects {self.rank + 2} axes, but got the shape {input_shape}.")
        self._check_sizes(input_shape)
        outputs = self._build_kernels(self._size(input_shape, axis))
        self.bias = self._weight("bias", (outputs,)) if self.use_bias else None
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={axis: input_shape[axis]})

    def _check_sizes(self, shape: Any) -> None:
        if self.padding == "valid":
            self._check_fit(shape, self._window)

    def call(self, inputs: Any) -> Any:
        """The convolution, plus the bias, through the activation."""
        x = self._convolve(self._channels_last(self._floats(inputs)))
        if 0 in (x._dims or ()):
            self._check_sizes(inputs.shape)
        if self.bias is not None:
            x = ops.BiasAdd(x, self.bias)
        return self.activation(self._as_given(x))


class _Conv(_Convolution):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
        groups: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())
        if filters % groups:
            raise self._refuse("filters", f"a multiple of `groups`, {groups}", filters)

    def _build_kernels(self, channels: int) -> int:
        if channels % self.groups:
            raise self._refuse("groups", f"a divisor of the input's {channels} channels", self.groups)
        self.kernel = self._weight("kernel", (*self.kernel_size, channels // self.groups, self.filters))
        return int(self.filters)

    def _convolve(self, x: Tensor) -> Tensor:
        if self.padding == "causal":
            x = ops.Pad(x, ((0, 0), (self._window[0] - 1, 0), (0, 0)))
        return self.convolution_op(x, self.kernel)

    def convolution_op(self, inputs: Any, kernel: Any) -> Tensor:
        """The bare convolution of inputs whose channels are last. A subclass may replace it."""
        if self.groups == 1:
            return self._one_group(inputs, kernel)
        # In a graph, a convolution is fused with its bias into a kernel that has no groups.
        pairs = zip(*(ops.Split(-1, whole, num_split=self.groups) for whole in (inputs, kernel)))
        return ops.ConcatV2([self._one_group(*pair) for pair in pairs], -1)

    def _one_group(self, x: Tensor, kernel: Any) -> Tensor:
        if self.rank == 2:
            return ops.Conv2D(x, kernel, **self._attrs)
        if self.rank == 3:  # this kernel has no dilations on a CPU
            return convolution(x, kernel, self.strides, self._padding, None, self.dilation_rate)
        rows = ops.Conv2D(ops.ExpandDims(x, 1), ops.ExpandDims(kernel, 0), **self._attrs)
        return ops.Squeeze(rows, squeeze_dims=(1,))


class _ConvTranspose(_Convolution):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        output_padding: Any = None,
        data_format: str | None = None,
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())

    def _init(self, given: dict[str, Any], **more: Any) -> None:
        super()._init(given, **more)
        output_padding = given["output_padding"]
        if output_padding is not None:
            self.output_padding = self._per_axis("output_padding", output_padding, least=0)
            if any(extra >= stride for extra, stride in zip(self.output_padding, self.strides)):
                raise self._refuse("output_padding", f"less than `strides`, {self.strides}", output_padding)

    def _build_kernels(self, channels: int) -> int:
        self.kernel = self._weight("kernel", (*self.kernel_size, self.filters, channels))
        return int(self.filters)

    def _check_sizes(self, shape: Any) -> None:
        """Any size can be spread out."""

    def _grown(self, axis: int, size: Any) -> Any:
        stride, span, same = self.strides[axis], self._window[axis], self.padding == "same"
        if self.output_padding is None:
            return size * stride + (0 if same else max(span - stride, 0))
        return (size - 1) * stride + (span % 2 if same else span) + self.output_padding[axis]

    def _convolve(self, x: Tensor) -> Tensor:
        batch, *sizes, _ = dims_of(x)
        shape = [batch, *(self._grown(*pair) for pair in enumerate(sizes)), self.filters]
        if self.rank == 1:
            x, kernel = ops.ExpandDims(x, 1), ops.ExpandDims(self.kernel, 0)
            x = ops.Squeeze(
                input_gradient([batch, 1, *shape[1:]], kernel, x, **self._attrs), squeeze_dims=(1,)
            )
        else:
            x = input_gradient(shape, self.kernel, x, **self._attrs)
        x.set_shape(known(shape))
        return x


class _PerChannel(_Convolution):
    def _depthwise(self, x: Tensor, kernel: Any) -> Tensor:
        strides, rates = self.strides, self.dilation_rate
        if self.rank == 1:  # the kernel takes only equal strides
            x, kernel, strides, rates = (
                ops.ExpandDims(x, 1),
                ops.ExpandDims(kernel, 0),
                strides * 2,
                (1, *rates),
            )
        if strides[0] != strides[1]:
            raise self._refuse("strides", "the same along both axes", strides)
        x = depthwise_conv2d(
            x, kernel, (1, *strides, 1), self._padding, None, rates if self._dilated else None
        )
        return ops.Squeeze(x, squeeze_dims=(1,)) if self.rank == 1 else x


class _DepthwiseConv(_PerChannel):
    def __init__(
        self,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        depth_multiplier: int = 1,
        data_format: str | None = None,
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())

    def _build_kernels(self, channels: int) -> int:
        self.kernel = self._weight(
            "kernel", (*self.kernel_size, channels, self.depth_multiplier), "depthwise"
        )
        return int(channels * self.depth_multiplier)

    def _convolve(self, x: Tensor) -> Tensor:
        return self._depthwise(x, self.kernel)


class _SeparableConv(_PerChannel):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform",
        pointwise_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())

    def _build_kernels(self, channels: int) -> int:
        spread = (*self.kernel_size, channels, self.depth_multiplier)
        mixed = (*[1] * self.rank, channels * self.depth_multiplier, self.filters)
        self.depthwise_kernel = self._weight("depthwise_kernel", spread, "depthwise")
        self.pointwise_kernel = self._weight("pointwise_kernel", mixed, "pointwise")
        return int(self.filters)

    def _convolve(self, x: Tensor) -> Tensor:
        x = self._depthwise(x, self.depthwise_kernel)
        if self.rank == 1:
            return ops.BatchMatMulV2(x, self.pointwise_kernel)
        return ops.Conv2D(x, self.pointwise_kernel, strides=(1, 1, 1, 1), padding="VALID")


class Conv1D(_Conv, rank=1):
    """A convolution over sequences. The kernel is (*kernel_size, channels / groups, filters)."""


class Conv2D(_Conv, rank=2):
    """A convolution over images. The kernel is (*kernel_size, channels / groups, filters)."""


class Conv3D(_Conv, rank=3):
    """A convolution over volumes. The kernel is (*kernel_size, channels / groups, filters)."""


class Conv1DTranspose(_ConvTranspose, rank=1):
    """The transpose of Conv1D, which enlarges sequences. The kernel is (*kernel_size, filters, channels)."""


class Conv2DTranspose(_ConvTranspose, rank=2):
    """The transpose of Conv2D, which enlarges images. The kernel is (*kernel_size, filters, channels)."""


class Conv3DTranspose(_ConvTranspose, rank=3):
    """The transpose of Conv3D, which enlarges volumes. The kernel is (*kernel_size, filters, channels)."""

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1, 1),
        padding: str = "valid",
        data_format: str | None = None,
        output_padding: Any = None,
        dilation_rate: Any = (1, 1, 1),
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())


class DepthwiseConv1D(_DepthwiseConv, rank=1):
    """Convolves each channel of sequences with `depth_multiplier` filters of its own."""


class DepthwiseConv2D(_DepthwiseConv, rank=2):
    """Convolves each channel of images with `depth_multiplier` filters of its own."""


class SeparableConv1D(_SeparableConv, rank=1):
    """A DepthwiseConv1D, and then a pointwise convolution that mixes the channels."""


class SeparableConv2D(_SeparableConv, rank=2):
    """A DepthwiseConv2D, and then a pointwise convolution that mixes the channels."""
