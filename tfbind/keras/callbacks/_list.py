"""CallbackList."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._core import nest
from tfbind.keras.callbacks._callback import Callback, History
from tfbind.keras.callbacks._progress import ProgbarLogger


def _hook(name: str, numbered: bool) -> Callable[..., None]:
    def tell(self: CallbackList, *args: Any, **kwargs: Any) -> None:
        *numbers, logs = (*args, *kwargs.values(), None)[: 1 + numbered]
        logs = {} if logs is None else logs
        for callback in self.callbacks:
            getattr(callback, name)(*numbers, logs)

    tell.__name__, tell.__doc__ = name, f"Call `{name}` of each callback."
    return tell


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

    on_train_begin = _hook("on_train_begin", False)
    on_test_begin = _hook("on_test_begin", False)
    on_predict_begin = _hook("on_predict_begin", False)
    on_epoch_begin = _hook("on_epoch_begin", True)
    on_batch_begin = _hook("on_batch_begin", True)
    on_train_batch_begin = _hook("on_train_batch_begin", True)
    on_test_batch_begin = _hook("on_test_batch_begin", True)
    on_predict_batch_begin = _hook("on_predict_batch_begin", True)
    on_train_end = _hook("on_train_end", False)
    on_test_end = _hook("on_test_end", False)
    on_predict_end = _hook("on_predict_end", False)
    on_epoch_end = _hook("on_epoch_end", True)
    on_batch_end = _hook("on_batch_end", True)
    on_train_batch_end = _hook("on_train_batch_end", True)
    on_test_batch_end = _hook("on_test_batch_end", True)
    on_predict_batch_end = _hook("on_predict_batch_end", True)
