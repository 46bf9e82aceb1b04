"""Layers: callables that own weights."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.keras.layers._dense import Dense
from tfbind.keras.layers._input import Input, InputLayer
from tfbind.keras.layers._input_spec import InputSpec
from tfbind.keras.layers._layer import Layer

__all__ = [
    "Dense",
    "Input",
    "InputLayer",
    "InputSpec",
    "Layer",
]
__getattr__ = lazy_attributes(__name__)
