"""Layers, models and training, with the names, weight layouts and files of Keras 3."""

from typing import TYPE_CHECKING

from tfbind._namespaces import lazy_attributes, lazy_listing

__version__ = "3.16.0"  # of the Keras whose behaviour and files these are, which is what scripts check
_SOURCES = ["tfbind.keras._layer_names", "tfbind.keras._model_names"]

if TYPE_CHECKING:
    from tfbind.keras import activations as activations
    from tfbind.keras import backend as backend
    from tfbind.keras import callbacks as callbacks
    from tfbind.keras import constraints as constraints
    from tfbind.keras import initializers as initializers
    from tfbind.keras import layers as layers
    from tfbind.keras import losses as losses
    from tfbind.keras import metrics as metrics
    from tfbind.keras import models as models
    from tfbind.keras import ops as ops
    from tfbind.keras import optimizers as optimizers
    from tfbind.keras import random as random
    from tfbind.keras import regularizers as regularizers
    from tfbind.keras import saving as saving
    from tfbind.keras import utils as utils
    from tfbind.keras._layer_names import *
    from tfbind.keras._model_names import *
else:
    __getattr__ = lazy_attributes(__name__, _SOURCES)
    __dir__ = lazy_listing(__name__, _SOURCES)
