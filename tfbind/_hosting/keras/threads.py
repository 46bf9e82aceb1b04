"""Threads that share a layer build it once, and each has the `losses` of its own call."""

from __future__ import annotations

import threading
from typing import Any

from tfbind._hosting.keras.amending import amends, around
from tfbind._runtime.locks import lock_of


class _Losses(threading.local):
    """What a layer's last call added: in this thread, or in any if this one has never added to it."""

    __slots__ = ("latest",)  # a slot is common to all threads
    has_added = False

    def __init__(self) -> None:
        self.added: list[Any] = []


@amends("layers.layer")
def _building(module: Any) -> None:
    cls = module.Layer
    build = cls._maybe_build

    def build_once(layer: Any, call_spec: Any) -> None:
        if not layer.built:
            lock_of(layer).run(build, layer, call_spec)

    cls._maybe_build = build_once


@amends("layers.layer")
def _losses_by_thread(module: Any) -> None:
    cls, clear = module.Layer, module.Layer._clear_losses

    def store(layer: Any, losses: Any) -> None:
        vars(layer).setdefault("_losses_by_thread", _Losses()).added = list(losses)

    cls._losses = property(lambda layer: layer._losses_by_thread.added, store)

    def clear_losses(layer: Any) -> None:
        layer._losses_by_thread.latest = ()
        clear(layer)

    cls._clear_losses = clear_losses

    @around(cls, "add_loss")
    def add_loss(original: Any, layer: Any, loss: Any) -> None:
        original(layer, loss)
        losses = layer._losses_by_thread
        losses.latest, losses.has_added = tuple(losses.added), True

    @around(cls, "_get_own_losses")
    def own_losses(original: Any, layer: Any) -> list[Any]:
        losses = layer._losses_by_thread
        return original(layer) or ([] if losses.has_added else list(getattr(losses, "latest", ())))
