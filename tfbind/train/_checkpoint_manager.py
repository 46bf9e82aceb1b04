"""CheckpointManager: numbered checkpoints in one folder, of which the old ones are deleted."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

from tfbind.io._paths import local_path
from tfbind.train import _checkpoint_files, _orphans
from tfbind.train._checkpoint import Checkpoint, value_of
from tfbind.train._checkpoint_formats import tables
from tfbind.train._checkpoint_state import get_checkpoint_state, write_state
from tfbind.train._options import CheckpointOptions


class CheckpointManager:
    """Keeps the newest `max_to_keep` checkpoints, and takes over those that an earlier manager left."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Any,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Any = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"`max_to_keep` must be positive, or None to keep all, but is {max_to_keep}.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("`checkpoint_interval` counts steps, so it needs a `step_counter`.")
        self._checkpoint, self._directory = checkpoint, directory
        self._folder = local_path(directory)
        self._prefix = os.path.join(self._folder, checkpoint_name)
        self._max_to_keep, self._hours = max_to_keep, keep_checkpoint_every_n_hours
        self._step_counter, self._interval = step_counter, checkpoint_interval
        self._last_step = last_checkpoint_step
        self._init_fn = init_fn
        self._latest: str | None = None
        self._times: dict[str, float] = {}  # of the checkpoints that may be deleted, oldest first
        self._preserved_at = time.time() - 1
        state = get_checkpoint_state(self._folder)
        if state is not None:
            self._latest = state.model_checkpoint_path
            self._preserved_at = min(state.last_preserved_timestamp, time.time())
            for prefix, at in zip(state.all_model_checkpoint_paths, state.all_model_checkpoint_timestamps):
                if at > self._preserved_at:
                    self._times[prefix] = min(at, time.time())

    @property
    def checkpoint(self) -> Checkpoint:
        """What is saved."""
        return self._checkpoint

    @property
    def directory(self) -> Any:
        """The folder."""
        return self._directory

    @property
    def checkpoint_interval(self) -> int | None:
        """The least number of steps between two saves."""
        return self._interval

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest checkpoint, or None."""
        return self._latest

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes, oldest first, without those that `keep_checkpoint_every_n_hours` has set aside."""
        return list(self._times)

    def _is_due(self, step: int, check_interval: bool) -> bool:
        last = self._last_step
        return last is None or (step != last and (not check_interval or step >= last + (self._interval or 0)))

    def save(
        self,
        checkpoint_number: Any = None,
        check_interval: bool = True,
        options: CheckpointOptions | None = None,
    ) -> str | None:
        """Write a checkpoint and return its prefix, or None if `checkpoint_interval` has not passed."""
        step = None if self._interval is None else int(value_of(self._step_counter))
        if step is not None and not self._is_due(step, check_interval):
            return None

        def write(prefix: str) -> str:
            if not tables(prefix):
                _orphans.note(note, [prefix])
            return self._checkpoint.write(prefix, options)

        with _orphans.noting(self._folder) as note:
            prefix = self._checkpoint._write_next(self._prefix, checkpoint_number, write)
            _orphans.sweep(note, [*self._times, self._latest or prefix, prefix])
            self._list(prefix, step, note)
        return prefix

    def _list(self, prefix: str, step: int | None, note: str) -> None:
        """List a checkpoint that has been written, and delete those that expire with it."""
        times = {old: at for old, at in self._times.items() if old != prefix} | {prefix: time.time()}
        expired, preserved_at = [], self._preserved_at
        for old in list(times)[: -self._max_to_keep] if self._max_to_keep else ():
            at = times.pop(old)
            if self._hours and at - preserved_at >= self._hours * 3600:
                preserved_at = at
            else:
                expired.append(old)
        _orphans.note(note, expired)
        write_state(
            self._folder,
            list(times),
            all_model_checkpoint_timestamps=times.values(),
            last_preserved_timestamp=preserved_at,
        )
        self._latest, self._times, self._preserved_at, self._last_step = prefix, times, preserved_at, step
        for old in expired:  # only now that the list no longer names them
            _checkpoint_files.remove(old)

    def restore_or_initialize(self) -> str | None:
        """Restore the newest checkpoint and return its prefix. Without one, call `init_fn`."""
        if self._latest is None:
            if self._init_fn is not None:
                self._init_fn()
            return None
        self._checkpoint.restore(self._latest)
        if self._interval is not None:
            self._last_step = int(value_of(self._step_counter))
        return self._latest

    def sync(self) -> None:
        """Wait for saves in the background, of which there are never any."""
