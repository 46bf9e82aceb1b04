"""Among several workers, only the chief's callbacks write."""

from __future__ import annotations

from typing import Any

from tfbind._hosting.keras.amending import amends, around
from tfbind._hosting.keras.workers import team

_EVENTS = [
    f"on_{x}_{end}"
    for x in ("train", "test", "predict", "epoch", "train_batch", "test_batch")
    for end in ("begin", "end")
]


def _on_chief(original: Any, callback: Any, *args: Any, **kwargs: Any) -> Any:
    strategy = team(getattr(callback, "_model", None))
    return None if strategy is not None and strategy._rank else original(callback, *args, **kwargs)


def _events_of(cls: type) -> list[str]:
    return [name for name in _EVENTS if name in vars(cls)]


@amends("callbacks.model_checkpoint")
def _checkpoint(module: Any) -> None:
    around(module.ModelCheckpoint, "_save_model")(_on_chief)


@amends("callbacks.backup_and_restore")
def _backup(module: Any) -> None:
    around(module.BackupAndRestore, "_save_model", "on_train_end")(_on_chief)


@amends("callbacks.csv_logger")
def _csv(module: Any) -> None:
    around(module.CSVLogger, *_events_of(module.CSVLogger))(_on_chief)


@amends("callbacks.tensorboard")
def _tensorboard(module: Any) -> None:
    cls = module.TensorBoard
    around(cls, *_events_of(cls))(_on_chief)

    @around(cls, "set_model")
    def set_model(original: Any, callback: Any, model: Any) -> None:
        callback._model = model
        _on_chief(original, callback, model)
