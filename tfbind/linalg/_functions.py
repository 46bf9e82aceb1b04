"""The exponential, logarithm and square root of matrices."""

from __future__ import annotations

import math
from typing import Any

from tfbind._runtime import hooks
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.arithmetic import absolute
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.linalg._matrices import eye_like
from tfbind.linalg._products import matmul

# The degree of the Padé approximant, and the 1-norm up to which it is exact to rounding (Higham, 2005).
_PADE = {
    dtypes.float16: (7, 3.925724783138660),
    dtypes.float32: (7, 3.925724783138660),
    dtypes.float64: (13, 5.371920351148152),
}


def logm(input: Any, name: str | None = None) -> Tensor:
    """The principal logarithm of complex matrices. It is NaN for one that is singular or not finite."""
    x = convert_to_tensor(input)
    if not x.dtype.is_complex:
        return ops.MatrixLogarithm(x, name=name)
    # The kernel takes square roots until every eigenvalue is near 1, so it never ends if one is 0.
    identity = eye_like(x)
    finite = ops.All(ops.IsFinite(absolute(x)), (-2, -1), keep_dims=True)
    values = ops.Eig(ops.SelectV2(finite, x, identity), Tout=x.dtype, compute_v=False)[0]
    regular = finite & ops.All(ops.NotEqual(values, 0), -1)[..., None, None]
    logarithm = ops.MatrixLogarithm(ops.SelectV2(regular, x, identity))
    return ops.SelectV2(regular, logarithm, math.nan, name=name)


def sqrtm(input: Any, name: str | None = None) -> Tensor:
    """The principal square root of each matrix."""
    return ops.MatrixSquareRoot(input, name=name)


def _pade(x: Tensor, identity: Tensor, degree: int) -> Tensor:
    """p(x) / p(-x), which is close to exp(x) near zero."""
    weights = [math.comb(degree, k) / math.perm(2 * degree, k) for k in range(degree + 1)]
    square = power = matmul(x, x)
    even, odd = identity, identity * weights[1]
    for k in range(2, degree, 2):
        power = power if k == 2 else matmul(power, square)
        even, odd = even + power * weights[k], odd + power * weights[k + 1]
    odd = matmul(x, odd)
    return ops.MatrixSolve(even - odd, even + odd)


def _squared(x: Tensor, times: Tensor, identity: Tensor) -> Tensor:
    """Each matrix, squared as often as `times` says for it."""

    def square(done: Any, x: Tensor) -> tuple[Any, Tensor]:
        result = matmul(x, ops.SelectV2(times > done, x, identity))
        result.set_shape(x.shape)
        return done + 1, result

    if (known := static_value(times)) is not None:
        for done in range(int(known.max(initial=0))):
            x = square(done, x)[1]
        return x
    rounds = ops.Max(ops.Reshape(times, (-1,)), 0)
    # XLA's gradient needs a bound. No finite norm takes more halvings.
    most = times.dtype._range().maxexp if getattr(local.graph, "compiled", False) else None
    start = convert_to_tensor(0, times.dtype), x
    return hooks.control_flow().while_loop(
        lambda done, _: done < rounds, square, start, maximum_iterations=most
    )[1]


def expm(input: Any, name: str | None = None) -> Tensor:
    """The exponential of each matrix, by scaling and squaring. It is NaN where an entry is not finite."""
    x = convert_to_tensor(input)
    if x.dtype.real_dtype not in _PADE:
        raise ValueError(f"`input` must be a floating or complex tensor, but is {x.dtype.name}.")
    if x._dims is not None and 0 in x._dims[-2:]:
        return x
    degree, reach = _PADE[x.dtype.real_dtype]
    sums = ops.Sum(absolute(ops.StopGradient(x)), -2, keep_dims=True)
    finite = ops.All(ops.IsFinite(sums), -1, keep_dims=True)
    size = ops.Maximum(ops.Max(ops.SelectV2(finite, sums, 0), -1, keep_dims=True), reach)
    squarings = ops.Ceil(ops.Log(size / reach) / math.log(2))
    identity = eye_like(x)
    scaled = ops.SelectV2(finite, x, 0) * ops.Cast(ops.Pow(0.5, squarings), DstT=x.dtype)
    result = _squared(_pade(scaled, identity, degree), squarings, identity)
    return ops.SelectV2(finite, result, math.nan, name=name)
