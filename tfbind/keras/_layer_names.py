"""The names of `keras` itself that need no model."""

from tfbind.keras.layers import Input, InputSpec, Layer
from tfbind.keras.layers._policy import DTypePolicy
from tfbind.keras.layers._symbolic import KerasTensor
from tfbind.keras.layers._weight import Variable

__all__ = ["DTypePolicy", "Input", "InputSpec", "KerasTensor", "Layer", "Variable"]
