# Written by tools/generate_keras_stubs.py.
from keras._tf_keras.keras.losses import (
    BinaryCrossentropy as BinaryCrossentropy, BinaryFocalCrossentropy as BinaryFocalCrossentropy, CTC as CTC,
    CategoricalCrossentropy as CategoricalCrossentropy,
    CategoricalFocalCrossentropy as CategoricalFocalCrossentropy,
    CategoricalGeneralizedCrossEntropy as CategoricalGeneralizedCrossEntropy,
    CategoricalHinge as CategoricalHinge, Circle as Circle, CosineSimilarity as CosineSimilarity,
    Dice as Dice, Hinge as Hinge, Huber as Huber, KLD as KLD, KLDivergence as KLDivergence,
    LogCosh as LogCosh, Loss as Loss, MAE as MAE, MAPE as MAPE, MSE as MSE, MSLE as MSLE,
    MeanAbsoluteError as MeanAbsoluteError, MeanAbsolutePercentageError as MeanAbsolutePercentageError,
    MeanSquaredError as MeanSquaredError, MeanSquaredLogarithmicError as MeanSquaredLogarithmicError,
    Poisson as Poisson, Reduction as Reduction,
    SparseCategoricalCrossentropy as SparseCategoricalCrossentropy,
    SparseCategoricalFocalCrossentropy as SparseCategoricalFocalCrossentropy, SquaredHinge as SquaredHinge,
    Tversky as Tversky, binary_crossentropy as binary_crossentropy,
    binary_focal_crossentropy as binary_focal_crossentropy,
    categorical_crossentropy as categorical_crossentropy,
    categorical_focal_crossentropy as categorical_focal_crossentropy,
    categorical_generalized_cross_entropy as categorical_generalized_cross_entropy,
    categorical_hinge as categorical_hinge, circle as circle, cosine_similarity as cosine_similarity,
    ctc as ctc, deserialize as deserialize, dice as dice, get as get, hinge as hinge, huber as huber,
    kl_divergence as kl_divergence, kld as kld, kullback_leibler_divergence as kullback_leibler_divergence,
    log_cosh as log_cosh, logcosh as logcosh, mae as mae, mape as mape,
    mean_absolute_error as mean_absolute_error,
    mean_absolute_percentage_error as mean_absolute_percentage_error,
    mean_squared_error as mean_squared_error,
    mean_squared_logarithmic_error as mean_squared_logarithmic_error, mse as mse, msle as msle,
    poisson as poisson, serialize as serialize,
    sparse_categorical_crossentropy as sparse_categorical_crossentropy,
    sparse_categorical_focal_crossentropy as sparse_categorical_focal_crossentropy,
    squared_hinge as squared_hinge, tversky as tversky
)
from typing import Any
HalfSquaredError: Any
half_squared_error: Any
