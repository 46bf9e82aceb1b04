"""Bessel functions and named integrals, elementwise."""

from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind._values import ops
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind.math._overloads import dense_or_sparse

__all__ = [
    "bessel_i0",
    "bessel_i0e",
    "bessel_i1",
    "bessel_i1e",
    "bessel_j0",
    "bessel_j1",
    "bessel_k0",
    "bessel_k0e",
    "bessel_k1",
    "bessel_k1e",
    "bessel_y0",
    "bessel_y1",
    "dawsn",
    "expint",
    "fresnel_cos",
    "fresnel_sin",
    "spence",
]


def bessel_i0(x: Any, name: str | None = None) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""
    return ops.BesselI0(x, name=name)


@dense_or_sparse
def bessel_i0e(x: Any, name: str | None = None) -> Any:
    """exp(-|x|) * bessel_i0(x)."""
    if isinstance(x, SparseTensor):
        return x.with_values(bessel_i0e(x.values, name))
    return ops.BesselI0e(x, name=name)


def bessel_i1(x: Any, name: str | None = None) -> Tensor:
    """The modified Bessel function of the first kind, of order 1."""
    return ops.BesselI1(x, name=name)


@dense_or_sparse
def bessel_i1e(x: Any, name: str | None = None) -> Any:
    """exp(-|x|) * bessel_i1(x)."""
    if isinstance(x, SparseTensor):
        return x.with_values(bessel_i1e(x.values, name))
    return ops.BesselI1e(x, name=name)


def bessel_j0(x: Any, name: str | None = None) -> Tensor:
    """The Bessel function of the first kind, of order 0."""
    return ops.BesselJ0(x, name=name)


def bessel_j1(x: Any, name: str | None = None) -> Tensor:
    """The Bessel function of the first kind, of order 1."""
    return ops.BesselJ1(x, name=name)


def bessel_k0(x: Any, name: str | None = None) -> Tensor:
    """The modified Bessel function of the second kind, of order 0."""
    return ops.BesselK0(x, name=name)


def bessel_k0e(x: Any, name: str | None = None) -> Tensor:
    """exp(x) * bessel_k0(x)."""
    return ops.BesselK0e(x, name=name)


def bessel_k1(x: Any, name: str | None = None) -> Tensor:
    """The modified Bessel function of the second kind, of order 1."""
    return ops.BesselK1(x, name=name)


def bessel_k1e(x: Any, name: str | None = None) -> Tensor:
    """exp(x) * bessel_k1(x)."""
    return ops.BesselK1e(x, name=name)


def bessel_y0(x: Any, name: str | None = None) -> Tensor:
    """The Bessel function of the second kind, of order 0."""
    return ops.BesselY0(x, name=name)


def bessel_y1(x: Any, name: str | None = None) -> Tensor:
    """The Bessel function of the second kind, of order 1."""
    return ops.BesselY1(x, name=name)


def dawsn(x: Any, name: str | None = None) -> Tensor:
    """exp(-x²) times the integral of exp(t²) from 0 to x."""
    return ops.Dawsn(x, name=name)


def expint(x: Any, name: str | None = None) -> Tensor:
    """Ei(x), the integral of exp(t) / t up to a positive x."""
    return ops.Expint(x, name=name)


def fresnel_cos(x: Any, name: str | None = None) -> Tensor:
    """The integral of cos(pi t² / 2) from 0 to x."""
    return ops.FresnelCos(x, name=name)


def fresnel_sin(x: Any, name: str | None = None) -> Tensor:
    """The integral of sin(pi t² / 2) from 0 to x."""
    return ops.FresnelSin(x, name=name)


def spence(x: Any, name: str | None = None) -> Tensor:
    """The integral of log(t) / (1 - t) from 1 to x."""
    return ops.Spence(x, name=name)


serve_lazily(__name__)
