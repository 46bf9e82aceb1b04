"""CallbackList."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from tfbind._values import nest
from tfbind.keras.callbacks._callback import Callback, History
from tfbind.keras.callbacks._progress import ProgbarLogger


def _hook(name: str) -> Callable[..., None]:
    """The method that calls this hook of each callback. It has the hook's own parameters."""

    def tell(self: CallbackList, *numbers: int, logs: Any) -> None:
        logs = {} if logs is None else logs
        for callback in self.callbacks:
            getattr(callback, name)(*numbers, logs)

    def of_batch(self: CallbackList, batch: int, logs: Any = None) -> None:
        tell(self, batch, logs=logs)

    def of_epoch(self: CallbackList, epoch: int, logs: Any = None) -> None:
        tell(self, epoch, logs=logs)

    def of_run(self: CallbackList, logs: Any = None) -> None:
        tell(self, logs=logs)

    hook: Callable[..., None] = of_batch if "batch" in name else of_epoch if "epoch" in name else of_run
    hook.__name__, hook.__qualname__ = name, f"CallbackList.{name}"
    hook.__doc__ = f"Call `{name}` of each callback."
    return hook


class CallbackList(Callback):
    """Several callbacks as one."""

    def __init__(
        self,
        callbacks: Any = None,
        add_history: bool = False,
        add_progbar: bool = False,
        model: Any = None,
        **params: Any,
    ) -> None:
        self.callbacks = nest.flatten(callbacks) if callbacks else []
        for callback in self.callbacks:
            if not isinstance(callback, Callback):
                raise TypeError(f"`callbacks` must be instances of Callback, but got {callback!r}.")
        for wanted, cls in ((add_history, History), (add_progbar, ProgbarLogger)):
            if wanted and not any(isinstance(callback, cls) for callback in self.callbacks):
                self.callbacks.append(cls())
        if model is not None:
            self.set_model(model)
        self.set_params(params)

    def append(self, callback: Callback) -> None:
        """Add a callback."""
        self.callbacks.append(callback)

    def set_params(self, params: dict[str, Any]) -> None:
        """Give each callback the parameters."""
        self.params = params
        for callback in self.callbacks if params else ():
            callback.set_params(params)

    def set_model(self, model: Any) -> None:
        """Give each callback the model."""
        self._model = model
        for callback in self.callbacks:
            callback.set_model(model)

    def _abandon(self) -> None:
        for callback in self.callbacks:
            callback._abandon()

    @contextlib.contextmanager
    def _abandoned_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._abandon()
            raise

    def _batch_hooks(self, kind: str) -> tuple[Any, Any]:
        """What to call before a batch with its number, and after it also with its result, or None."""
        from tfbind.keras.models._steps import as_numbers

        first, last = f"on_{kind}_batch_begin", f"on_{kind}_batch_end"
        bars = [callback for callback in self.callbacks if type(callback) is ProgbarLogger]
        others = [callback for callback in self.callbacks if callback not in bars]
        before = [getattr(callback, first) for callback in others if callback._hears(first)]
        after = [getattr(callback, last) for callback in others if callback._hears(last)]

        def begin(at: int) -> None:
            logs: dict[str, Any] = {}
            for hook in before:
                hook(at, logs)

        def end(at: int, result: Any) -> None:
            logs = as_numbers(result) if after and kind != "predict" else result
            for hook in after:
                hook(at, logs)
            for bar in bars:  # it reads the logs only when it shows them
                getattr(bar, last)(at, logs)

        return begin if before else None, end if after or bars else None

    on_train_begin = _hook("on_train_begin")
    on_test_begin = _hook("on_test_begin")
    on_predict_begin = _hook("on_predict_begin")
    on_epoch_begin = _hook("on_epoch_begin")
    on_batch_begin = _hook("on_batch_begin")
    on_train_batch_begin = _hook("on_train_batch_begin")
    on_test_batch_begin = _hook("on_test_batch_begin")
    on_predict_batch_begin = _hook("on_predict_batch_begin")
    on_train_end = _hook("on_train_end")
    on_test_end = _hook("on_test_end")
    on_predict_end = _hook("on_predict_end")
    on_epoch_end = _hook("on_epoch_end")
    on_batch_end = _hook("on_batch_end")
    on_train_batch_end = _hook("on_train_batch_end")
    on_test_batch_end = _hook("on_test_batch_end")
    on_predict_batch_end = _hook("on_predict_batch_end")
