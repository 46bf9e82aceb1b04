"""Top-level names: automatic differentiation."""

from tfbind.autodiff._custom import custom_gradient, grad_pass_through, recompute_grad
from tfbind.autodiff._registry import RegisterGradient, no_gradient
from tfbind.autodiff._tape import GradientTape, UnconnectedGradients

__all__ = [
    "GradientTape",
    "RegisterGradient",
    "UnconnectedGradients",
    "custom_gradient",
    "grad_pass_through",
    "no_gradient",
    "recompute_grad",
]
