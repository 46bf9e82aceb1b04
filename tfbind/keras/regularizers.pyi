# Written by tools/generate_keras_stubs.py.
from keras.regularizers import (
    L1 as L1, L1L2 as L1L2, L2 as L2, OrthogonalRegularizer as OrthogonalRegularizer,
    Regularizer as Regularizer, deserialize as deserialize, get as get, l1 as l1, l1_l2 as l1_l2, l2 as l2,
    orthogonal_regularizer as orthogonal_regularizer, serialize as serialize
)
