"""The other names of `keras` itself."""

from tfbind.keras.constraints import Constraint
from tfbind.keras.initializers import Initializer
from tfbind.keras.losses import Loss
from tfbind.keras.metrics import Metric
from tfbind.keras.models import Model, Sequential
from tfbind.keras.regularizers import Regularizer
from tfbind.optimizers import Optimizer

__all__ = ["Constraint", "Initializer", "Loss", "Metric", "Model", "Optimizer", "Regularizer", "Sequential"]
