"""Automatic differentiation: the tape, the table of rules, and forward mode."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.autodiff._forward import ForwardAccumulator
from tfbind.autodiff._registry import registered_gradients
from tfbind.autodiff._tape import GradientTape

__all__ = ["ForwardAccumulator", "GradientTape", "registered_gradients"]
__getattr__ = lazy_attributes(__name__)
