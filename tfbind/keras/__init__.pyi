# Written by tools/generate_keras_stubs.py.
from tfbind.keras import (
    activations as activations, applications as applications, backend as backend, callbacks as callbacks,
    config as config, constraints as constraints, datasets as datasets, distillation as distillation,
    distribution as distribution, dtype_policies as dtype_policies, export as export,
    initializers as initializers, layers as layers, legacy as legacy, losses as losses, metrics as metrics,
    mixed_precision as mixed_precision, models as models, ops as ops, optimizers as optimizers,
    preprocessing as preprocessing, quantizers as quantizers, random as random, regularizers as regularizers,
    saving as saving, tree as tree, utils as utils, visualization as visualization, wrappers as wrappers
)
from keras._tf_keras.keras import (
    DTypePolicy as DTypePolicy, FloatDTypePolicy as FloatDTypePolicy, Function as Function,
    Initializer as Initializer, Input as Input, InputSpec as InputSpec, KerasTensor as KerasTensor,
    Layer as Layer, Loss as Loss, Metric as Metric, Model as Model, Operation as Operation,
    Optimizer as Optimizer, Quantizer as Quantizer, Regularizer as Regularizer, RematScope as RematScope,
    Sequential as Sequential, StatelessScope as StatelessScope, SymbolicScope as SymbolicScope,
    Variable as Variable, __version__ as __version__, device as device, name_scope as name_scope,
    remat as remat, version as version
)
from typing import Any
Constraint: Any
