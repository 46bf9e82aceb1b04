# Written by tools/generate_keras_stubs.py.
from keras.distillation import (
    DistillationLoss as DistillationLoss, Distiller as Distiller, FeatureDistillation as FeatureDistillation,
    LogitsDistillation as LogitsDistillation
)
