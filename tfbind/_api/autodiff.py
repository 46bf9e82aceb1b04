"""Top-level names: automatic differentiation."""

from tfbind.autodiff._registry import RegisterGradient, no_gradient
from tfbind.autodiff._tape import GradientTape, UnconnectedGradients

__all__ = ["GradientTape", "RegisterGradient", "UnconnectedGradients", "no_gradient"]
