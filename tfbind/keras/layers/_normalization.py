"""Layers that bring their inputs to a standard mean and scale."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from tfbind._array import cast
from tfbind._runtime.state import local
from tfbind._values import dtypes, literals, ops
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras import _settings
from tfbind.keras.layers._builtin import BuiltIn, as_mask, rank, reshaped
from tfbind.keras.layers._input_spec import InputSpec
from tfbind.nn._axes import widened


def _moments(x: Tensor, axes: Any) -> tuple[Tensor, Tensor]:
    mean = ops.Mean(x, axes, keep_dims=True)
    return mean, ops.Mean(ops.SquaredDifference(x, mean), axes, keep_dims=True)


def to_unit_length(x: Tensor, axes: Any) -> Tensor:
    """`x`, divided by its Euclidean norm over `axes`."""
    squares = ops.Sum(ops.Square(widened(x)), axes, keep_dims=True)
    return x * cast(ops.Rsqrt(ops.Maximum(squares, _settings.epsilon() ** 2)), x.dtype)  # type: ignore[no-any-return]


class _AlongAxes(BuiltIn):
    """A layer with weights that have the sizes of some of the input's axes."""

    _passes_masks: bool | None = True

    def _keep_axes(self, axis: Any, shape: Any) -> tuple[int, ...]:
        """Note the axes of the weights, and give their shape."""
        self._kept = self._axes(axis, shape)
        self._others = tuple(at for at in range(len(shape)) if at not in self._kept)
        sizes = {at - len(shape): self._size(shape, at) for at in self._kept}
        self._trailing = self._kept == tuple(range(len(self._others), len(shape)))
        self._spread = tuple(sizes.get(at, 1) for at in range(-len(shape), 0))
        self.input_spec = InputSpec(ndim=None if self._trailing else len(shape), axes=sizes)
        return tuple(sizes.values())

    def _aligned(self, weight: Any) -> Any:
        """A weight, ready to broadcast against the input."""
        return widened(weight if self._trailing else ops.Reshape(weight, self._spread))

    def _build_affine(self, shape: Any) -> None:
        self.gamma = self._weight("gamma", shape) if self.scale else None
        self.beta = self._weight("beta", shape) if self.center else None

    def _affine(self, x: Tensor) -> Tensor:
        if self.gamma is not None:
            x = ops.Mul(x, self._aligned(self.gamma))
        if self.beta is not None:
            x = ops.AddV2(x, self._aligned(self.beta))
        return self._floats(x)

    @property
    def _from_the_end(self) -> tuple[int, ...]:
        return tuple(at - len(self._spread) for at in self._kept)


class BatchNormalization(_AlongAxes):
    """Standardises each channel by the batch's statistics in training, and else by their moving averages.

    A layer that is not `trainable` always uses the averages. With `synchronized`, the batch is that of all
    the replicas of a strategy.
    """

    def __init__(
        self,
        axis: int = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        moving_mean_initializer: Any = "zeros",
        moving_variance_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: dict[str, float] | None = None,
        renorm_momentum: float = 0.99,
        synchronized: bool = False,
        **kwargs: Any,
    ) -> None:
        self._init(locals())
        if not isinstance(axis, (int, np.integer)):
            raise self._refuse("axis", "one integer", axis)
        if set(renorm_clipping or ()) - {"rmin", "rmax", "dmax"}:
            raise self._refuse("renorm_clipping", "a dict of rmin, rmax and dmax", renorm_clipping)
        self.momentum, self.epsilon = float(momentum), float(epsilon)

    def build(self, input_shape: Any) -> None:
        """Make gamma, beta and the moving averages."""
        shape = self._keep_axes(self.axis, input_shape)
        self.input_spec = InputSpec(ndim=len(input_shape), axes=self.input_spec.axes)
        self._build_affine(shape)

        def deviation(shape: Any, dtype: Any = None) -> Tensor:
            return ops.Sqrt(self.moving_variance_initializer(shape, dtype=dtype))

        starts = {
            "moving_mean": self.moving_mean_initializer,
            "moving_variance": self.moving_variance_initializer,
        }
        if self.renorm:
            starts.update(
                moving_stddev=deviation, renorm_mean=self.moving_mean_initializer, renorm_stddev=deviation
            )
        for name, start in starts.items():
            setattr(self, name, self.add_weight(shape, start, trainable=False, aggregation="mean", name=name))
        self._fusable = self._trailing and self._dtype is dtypes.float32 and not self.renorm

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        """The standardised inputs. Masked positions do not count towards the statistics."""
        x, training = self._floats(inputs), bool(training and self._trainable)
        place = local.distribution if training and self.synchronized else None
        shared = place is not None and place.in_replica and place.replicas > 1
        if self._fusable and not shared and (mask is None or not training) and 0 not in (x._dims or ()):
            return self._fused(x, training)
        x = widened(x)
        if not training:
            mean, variance = self._aligned(self.moving_mean), self._aligned(self.moving_variance)
            return self._affine((x - mean) * ops.Rsqrt(variance + self.epsilon))
        if shared:
            mean, variance = self._shared_moments(x, mask, place)
        else:
            mean, variance = _moments(x, self._others) if mask is None else self._masked_moments(x, mask)
        x = (x - mean) * ops.Rsqrt(variance + self.epsilon)
        mean, variance = (ops.StopGradient(ops.Reshape(each, (-1,))) for each in (mean, variance))
        if self.renorm:
            x = self._renormalized(x, mean, ops.Sqrt(variance + self.epsilon))
        else:
            self._average(self.moving_variance, variance, self.momentum)
        self._average(self.moving_mean, mean, self.momentum)
        return self._affine(x)

    def _average(self, variable: Any, value: Tensor, momentum: float) -> None:
        variable.assign(widened(variable) * momentum + value * (1 - momentum))

    def _fused(self, x: Tensor, training: bool) -> Tensor:
        sizes = dims_of(x)
        images = x if len(sizes) == 4 else ops.Reshape(x, (-1, 1, 1, self._spread[-1]))
        gamma = ops.OnesLike(self.moving_mean) if self.gamma is None else self.gamma
        beta = ops.ZerosLike(self.moving_mean) if self.beta is None else self.beta
        y, mean, variance, *_ = ops.FusedBatchNormV3(
            images,
            gamma,
            beta,
            self.moving_mean,
            self.moving_variance,
            epsilon=self.epsilon,
            is_training=training,
        )
        if training:  # the kernel's variance is the unbiased one
            count: Any = functools.reduce(operator.mul, sizes[:-1], 1)
            count = count if type(count) is int else cast(count, x.dtype)
            self._average(self.moving_mean, ops.StopGradient(mean), self.momentum)
            self._average(self.moving_variance, ops.StopGradient(variance) * (1 - 1 / count), self.momentum)
        return y if images is x else reshaped(y, sizes)  # type: ignore[no-any-return]

    def _masked_moments(self, x: Tensor, mask: Any) -> tuple[Tensor, Tensor]:
        mask = as_mask(mask)
        if rank(mask) != rank(x) - 1:
            raise ValueError(f"Expected a mask with one axis less than the input, but got {mask.shape}.")
        mask = ops.ExpandDims(mask, self._kept[0])
        count = ops.Sum(cast(mask, x.dtype), self._others, keep_dims=True) + _settings.epsilon()
        mean = ops.Sum(ops.SelectV2(mask, x, 0.0), self._others, keep_dims=True) / count
        return mean, ops.Sum(
            ops.Square(ops.SelectV2(mask, x - mean, 0.0)), self._others, keep_dims=True
        ) / count

    def _shared_moments(self, x: Tensor, mask: Any, place: Any) -> tuple[Tensor, Tensor]:
        """The moments over the rows of all replicas."""
        counted = ops.OnesLike(x)
        if mask is not None:
            counted = ops.SelectV2(ops.ExpandDims(as_mask(mask), self._kept[0]), counted, 0.0)
        sums = [ops.Sum(each, self._others, keep_dims=True) for each in (ops.MulNoNan(x, counted), counted)]
        total, count = ops.Unpack(place.total(ops.Pack(sums)), num=2)
        mean = ops.DivNoNan(total, count)
        squares = ops.Sum(ops.Square(ops.MulNoNan(x - mean, counted)), self._others, keep_dims=True)
        return mean, ops.DivNoNan(place.total(squares), count)

    def _renormalized(self, x: Tensor, mean: Tensor, stddev: Tensor) -> Tensor:
        """Standardised values, corrected to what the running statistics would have given."""
        limits = {"rmin": -np.inf, "rmax": np.inf, "dmax": np.inf, **(self.renorm_clipping or {})}
        running = ops.Maximum(widened(self.renorm_stddev), self.epsilon**0.5)
        r = ops.Minimum(ops.Maximum(stddev / running, limits["rmin"]), limits["rmax"])
        d = ops.Maximum(
            ops.Minimum((mean - widened(self.renorm_mean)) / running, limits["dmax"]), -limits["dmax"]
        )
        self._average(self.renorm_mean, mean, self.renorm_momentum)
        self._average(self.renorm_stddev, stddev, self.renorm_momentum)
        self._average(self.moving_stddev, stddev, self.momentum)
        self.moving_variance.assign(ops.Relu(ops.Square(self.moving_stddev) - self.epsilon))
        return x * self._aligned(r) + self._aligned(d)  # type: ignore[no-any-return]


class LayerNormalization(_AlongAxes):
    """Standardises each sample over `axis`, and then scales by gamma and shifts by beta."""

    axis: Any

    def __init__(
        self,
        axis: Any = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals(), rms_scaling=kwargs.get("rms_scaling", False))

    def build(self, input_shape: Any) -> None:
        """Make gamma and beta."""
        shape = self._keep_axes(self.axis, input_shape)
        self.axis, self._reduced = list(self._kept), self._from_the_end
        self.gamma = self._weight("gamma", shape) if self.scale or self.rms_scaling else None
        self.beta = self._weight("beta", shape) if self.center and not self.rms_scaling else None

    def call(self, inputs: Any) -> Any:
        """The standardised inputs."""
        x = widened(self._floats(inputs))
        centred = ops.Sub(x, ops.Mean(x, self._reduced, keep_dims=True))
        variance = ops.Mean(ops.Square(centred), self._reduced, keep_dims=True)
        return self._affine(ops.Mul(x if self.rms_scaling else centred, ops.Rsqrt(variance + self.epsilon)))


class GroupNormalization(_AlongAxes):
    """Standardises each sample within each of `groups` groups of channels. With -1, each channel is one."""

    groups: int

    def __init__(
        self,
        groups: int = 32,
        axis: int = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())

    def build(self, input_shape: Any) -> None:
        """Make gamma and beta."""
        (channels,) = self._keep_axes(self.axis, input_shape)
        self.groups = channels if self.groups == -1 else self.groups
        if self.groups < 1 or channels % self.groups:
            raise self._refuse("groups", f"-1 or a divisor of the input's {channels} channels", self.groups)
        self._build_affine((channels,))

    def call(self, inputs: Any) -> Any:
        """The standardised inputs."""
        x = widened(self._floats(inputs))
        sizes = dims_of(x)
        at = len(sizes) + self._from_the_end[0]
        x = reshaped(
            x,
            [
                *sizes[:at],
                self.groups,
                self.input_spec.axes[at - len(sizes)] // self.groups,
                *sizes[at + 1 :],
            ],
        )
        mean, variance = _moments(x, tuple(axis for axis in range(1, len(sizes) + 1) if axis != at))
        return self._affine(reshaped((x - mean) * ops.Rsqrt(variance + self.epsilon), sizes))


class RMSNormalization(_AlongAxes):
    """Divides by the root mean square over `axis`, and multiplies by a learned scale."""

    _passes_masks = False
    axis: Any

    def __init__(self, axis: Any = -1, epsilon: float = 1e-6, **kwargs: Any) -> None:
        self._init(locals())

    def build(self, input_shape: Any) -> None:
        """Make the scale."""
        self.scale = self.add_weight(self._keep_axes(self.axis, input_shape), "ones", name="scale")
        self.axis = sorted(self.axis) if isinstance(self.axis, (list, tuple)) else [self.axis]
        self._reduced = self._from_the_end

    def call(self, x: Any) -> Any:
        """The scaled inputs."""
        x = widened(self._floats(x))
        x = x * ops.Rsqrt(ops.Mean(ops.Square(x), self._reduced, keep_dims=True) + self.epsilon)
        return self._floats(x * self._aligned(self.scale))


class UnitNormalization(BuiltIn):
    """Scales each input to a Euclidean norm of 1 over `axis`."""

    _passes_masks = True

    def __init__(self, axis: Any = -1, **kwargs: Any) -> None:
        self._init(locals())
        self.axis = list(axis) if isinstance(axis, tuple) else axis

    def call(self, inputs: Any) -> Any:
        """The scaled inputs."""
        return to_unit_length(self._floats(inputs), self.axis)


class Normalization(_AlongAxes):
    """`(inputs - mean) / sqrt(variance)`, or its inverse, with statistics that are given or found by `adapt`.

    There is one mean and one variance for each index of `axis`, and just one if that is None.
    """

    _not_in_config = ("input_mean", "input_variance")

    def __init__(
        self, axis: Any = -1, mean: Any = None, variance: Any = None, invert: bool = False, **kwargs: Any
    ) -> None:
        axes = () if axis is None else tuple(axis) if isinstance(axis, (list, tuple)) else (axis,)
        self._init(
            {"axis": axes, "invert": invert, "kwargs": kwargs}, input_mean=mean, input_variance=variance
        )
        if (mean is None) != (variance is None):
            raise ValueError("Give Normalization both `mean` and `variance`, or neither.")

    def build(self, input_shape: Any) -> None:
        """Make the weights for the statistics, unless they were given."""
        shape = self._keep_axes(self.axis, input_shape)
        if self.input_mean is None:
            self.adapt_mean = self.add_weight(shape, "zeros", trainable=False, name="mean")
            self.adapt_variance = self.add_weight(shape, "ones", trainable=False, name="variance")
            self.count = self.add_weight((), "zeros", "int64", trainable=False, name="count")
            return
        try:
            given = [
                literals.as_array(each, self._dtype.as_numpy_dtype)
                for each in (self.input_mean, self.input_variance)
            ]
            self._given = tuple(
                each.reshape(shape) if each.size == np.prod(shape) else np.broadcast_to(each, shape)
                for each in given
            )
        except ValueError:
            raise self._refuse("mean` and `variance", f"of shape {shape}", self.input_mean) from None

    def _statistic(self, at: int) -> Tensor:
        both = (self.adapt_mean, self.adapt_variance) if self.input_mean is None else self._given
        return ops.Reshape(both[at], self._spread)

    @property
    def mean(self) -> Tensor:
        """The mean, shaped to broadcast against the inputs."""
        return self._statistic(0)

    @property
    def variance(self) -> Tensor:
        """The variance, shaped to broadcast against the inputs."""
        return self._statistic(1)

    def adapt(self, data: Any) -> None:
        """Find the statistics of an array, or of the batches of a dataset or another iterable."""
        if self.input_mean is not None:
            raise ValueError(f"{self.name!r} was given `mean` and `variance`, so it cannot adapt.")
        whole = (
            hasattr(data, "__array__")
            or isinstance(data, list)
            and not any(hasattr(x, "shape") for x in data[:1])
        )
        count, mean, squares = 0, np.zeros(()), np.zeros(())
        for batch in [data] if whole else data:
            batch = literals.as_array(batch[0] if isinstance(batch, tuple) else batch, np.float64)
            if not self.built:
                self.build(batch.shape)
            if batch.ndim != len(self._spread) or self.input_spec._unmet(batch):
                raise ValueError(f"{self.name!r} was built for {self._build_shapes}, but got {batch.shape}.")
            if size := batch.size // max(int(np.prod(self._spread)), 1):
                shift, count = batch.mean(self._others) - mean, count + size
                squares = squares + batch.var(self._others) * size + shift**2 * size * (count - size) / count
                mean = mean + shift * size / count
        if not count:
            raise ValueError(f"{self.name!r} cannot adapt to no data.")
        self.adapt_mean.assign(np.asarray(mean, self._dtype.as_numpy_dtype))
        self.adapt_variance.assign(np.asarray(squares / count, self._dtype.as_numpy_dtype))

    def call(self, inputs: Any) -> Any:
        """The standardised inputs, or with `invert` the original ones."""
        x, stddev = self._floats(inputs), ops.Maximum(ops.Sqrt(self.variance), _settings.epsilon())
        return x * stddev + self.mean if self.invert else (x - self.mean) / stddev

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this layer again."""
        given = {"mean": self.input_mean, "variance": self.input_variance}
        return {**super().get_config(), **{name: np.asarray(each).tolist() for name, each in given.items()}}
