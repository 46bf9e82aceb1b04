"""Automatic differentiation: the tape, the table of rules, and forward mode."""

from tfbind._namespaces import serve_lazily
from tfbind.autodiff._forward import ForwardAccumulator
from tfbind.autodiff._registry import registered_gradients
from tfbind.autodiff._tape import GradientTape

__all__ = ["ForwardAccumulator", "GradientTape", "registered_gradients"]
serve_lazily(__name__)
