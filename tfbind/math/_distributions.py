"""The gamma, beta, zeta and error functions, on which probability distributions are built."""

import math
from typing import Any

from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind.math._overloads import dense_or_sparse


def lgamma(x: Any, name: str | None = None) -> Tensor:
    """log|Gamma(x)|."""
    return ops.Lgamma(x, name=name)


def digamma(x: Any, name: str | None = None) -> Tensor:
    """The derivative of `lgamma`."""
    return ops.Digamma(x, name=name)


def polygamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """The a-th derivative of `digamma`."""
    return ops.Polygamma(a, x, name=name)


def igamma(a: Any, x: Any, name: str | None = None) -> Tensor:
    """P(a, x): the share of the integral for Gamma(a) that lies below x."""
    return ops.Igamma(a, x, name=name)


def igammac(a: Any, x: Any, name: str | None = None) -> Tensor:
    """Q(a, x) = 1 - igamma(a, x)."""
    return ops.Igammac(a, x, name=name)


def betainc(a: Any, b: Any, x: Any, name: str | None = None) -> Tensor:
    """The share of the integral for Beta(a, b) that lies below x."""
    return ops.Betainc(a, b, x, name=name)


def zeta(x: Any, q: Any, name: str | None = None) -> Tensor:
    """Hurwitz's zeta: the sum of (q + n) ** -x over n = 0, 1, 2 …"""
    return ops.Zeta(x, q, name=name)


@dense_or_sparse
def erf(x: Any, name: str | None = None) -> Any:
    """The error function."""
    if isinstance(x, SparseTensor):
        return x.with_values(erf(x.values, name))
    return ops.Erf(x, name=name)


def erfc(x: Any, name: str | None = None) -> Tensor:
    """1 - erf(x), accurate for large x."""
    return ops.Erfc(x, name=name)


def erfinv(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `erf`."""
    return ops.Erfinv(x, name=name)


def ndtri(x: Any, name: str | None = None) -> Tensor:
    """The quantile of the standard normal distribution."""
    return ops.Ndtri(x, name=name)


def erfcinv(x: Any, name: str | None = None) -> Tensor:
    """The inverse of `erfc`."""
    return ops.Mul(ops.Ndtri(convert_to_tensor(x) * 0.5), -math.sqrt(0.5), name=name)


def lbeta(x: Any, name: str | None = None) -> Tensor:
    """log|Beta|, whose arguments lie along the last axis."""
    x = convert_to_tensor(x)
    return ops.Sub(ops.Sum(ops.Lgamma(x), -1), ops.Lgamma(ops.Sum(x, -1)), name=name)
