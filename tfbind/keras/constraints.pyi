# Written by tools/generate_keras_stubs.py.
from keras.constraints import (
    MaxNorm as MaxNorm, MinMaxNorm as MinMaxNorm, NonNeg as NonNeg, UnitNorm as UnitNorm,
    deserialize as deserialize, get as get, max_norm as max_norm, min_max_norm as min_max_norm,
    non_neg as non_neg, serialize as serialize, unit_norm as unit_norm
)
from typing import Any
Constraint: Any
