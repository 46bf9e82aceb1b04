"""Objects that `fit`, `evaluate` and `predict` tell of their progress."""

from tfbind._namespaces import serve_lazily
from tfbind.keras.callbacks._callback import Callback, History, LambdaCallback
from tfbind.keras.callbacks._list import CallbackList
from tfbind.keras.callbacks._logging import CSVLogger, TensorBoard
from tfbind.keras.callbacks._progress import ProgbarLogger
from tfbind.keras.callbacks._steering import (
    EarlyStopping,
    LearningRateScheduler,
    ModelCheckpoint,
    ReduceLROnPlateau,
    TerminateOnNaN,
)

__all__ = [
    "CSVLogger",
    "Callback",
    "CallbackList",
    "EarlyStopping",
    "History",
    "LambdaCallback",
    "LearningRateScheduler",
    "ModelCheckpoint",
    "ProgbarLogger",
    "ReduceLROnPlateau",
    "TensorBoard",
    "TerminateOnNaN",
]
serve_lazily(__name__)
