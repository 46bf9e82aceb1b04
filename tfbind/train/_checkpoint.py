"""Checkpoint: the variables that some objects lead to, saved under the paths that lead there."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from typing import Any

from tfbind._graph.default_session import session_for
from tfbind._graph.scopes import init_scope, inside_function, name_scope
from tfbind._native import errors
from tfbind._runtime.locks import lock_of
from tfbind._runtime.state import undistributed
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import unwrapped
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable, VariableAggregation
from tfbind.io._paths import local_path
from tfbind.train import _trackable
from tfbind.train._checkpoint_files import CheckpointReader, eagerly, replacing, write_tensors
from tfbind.train._checkpoint_formats import tables
from tfbind.train._checkpoint_restore import Restore
from tfbind.train._checkpoint_state import write_state
from tfbind.train._checkpoint_status import LoadStatus
from tfbind.train._options import CheckpointOptions, checked_options, refuse
from tfbind.train._trackable import ObjectGraph, Trackable


def value_of(value: Any) -> Any:
    """The present value of a variable, from the default session if it is in a graph. Others pass."""
    if not isinstance(value, Variable):
        return value
    if value._graph is not None:
        return session_for(value._graph, None).run(value)
    with eagerly():
        return value.read_value()


def _write(prefix: Any, tensors: dict[str, Any]) -> None:
    with replacing(local_path(prefix)) as staged_prefix:
        write_tensors(staged_prefix, tensors)


def _write_when_run(prefix: Any, contents: dict[str, Any]) -> Tensor:
    from tfbind._tracing.py_function import py_function

    def write(path: Tensor, *values: Tensor) -> Tensor:
        _write(path.numpy(), dict(zip(keys, values)))
        return path

    keys = list(contents)
    path = convert_to_tensor(prefix if isinstance(prefix, Tensor) else local_path(prefix))
    values = [ops.StopGradient(value) for value in contents.values()]
    return py_function(write, [path, *values], dtypes.string)


class Checkpoint(Trackable):
    """Saves and restores what its attributes lead to. The edges of `root` count as its own.

    Args:
        root: An object whose attributes are stored at the top.
        **kwargs: Variables, modules, optimizers and containers of them, by the names to store.

    Example:
        >>> v = tf.Variable(7)
        >>> checkpoint = tf.train.Checkpoint(v=v)
        >>> path = checkpoint.save("run/step")
        >>> _ = v.assign(0)
        >>> _ = checkpoint.restore(path)
        >>> int(v)
        7
    """

    def __init__(self, root: Any = None, **kwargs: Any) -> None:
        for name, value in kwargs.items() if root is None else (("root", root), *kwargs.items()):
            if not isinstance(value, _trackable.CONTAINERS) and not _trackable.is_followed(value):
                raise ValueError(
                    f"`{name}` must be a variable, a module, a layer, an optimizer, or a list, tuple or dict "
                    f"of those, but got {value!r}."
                )
            if _trackable.edges(root).get(name, unwrapped(value)) is not unwrapped(value) and name != "root":
                raise ValueError(f"`root` has an attribute {name!r} already, which is another object.")
        self._root = unwrapped(root)
        self._save_counter: Any = None
        for name, value in kwargs.items():
            setattr(self, name, value)

    def _checkpoint_edges(self) -> dict[str, Any]:
        own = dict(sorted(vars(self).items()))
        root, counter = own.pop("_root", None), own.pop("_save_counter", None)
        if isinstance(root, Variable):
            own["root"] = root
        elif root is not None:
            own = {**_trackable.edges(root), **own, "root": self}
        return own if counter is None else own | {"save_counter": counter}

    @property
    def save_counter(self) -> Variable:
        """How often `save` has been called, which numbers the checkpoints."""
        if self._save_counter is None:
            counter = _trackable.edges(self._root).get("save_counter")
            if not isinstance(counter, Variable):
                first = VariableAggregation.ONLY_FIRST_REPLICA
                with init_scope(), name_scope(""), undistributed():  # the chief may be the only one to save
                    counter = Variable(0, False, name="save_counter", dtype=dtypes.int64, aggregation=first)
            self._save_counter = counter
        return self._save_counter

    def write(self, file_prefix: Any, options: CheckpointOptions | None = None) -> Any:
        """Write a checkpoint with exactly this prefix, and return that. It may be called in a `function`."""
        callbacks = checked_options(options).experimental_write_callbacks or ()
        contents = ObjectGraph(self).contents()
        if inside_function():
            refuse(experimental_write_callbacks=callbacks)
            return _write_when_run(file_prefix, contents)
        prefix = os.fsdecode(file_prefix.numpy() if isinstance(file_prefix, Tensor) else file_prefix)
        _write(prefix, {key: value_of(value) for key, value in contents.items()})
        for callback in callbacks:
            callback(*[prefix][: len(inspect.signature(callback).parameters)])
        return prefix

    def _write_next(self, prefix: str, number: Any, write: Callable[[str], str]) -> str:
        """Count a save and `write` it, numbered by the count unless `number` is given."""
        if inside_function():
            raise NotImplementedError("A numbered save cannot be part of a `function`. Use Checkpoint.write.")
        return lock_of(self).run(self._count_and_write, prefix, number, write)

    def _count_and_write(self, prefix: str, number: Any, write: Callable[[str], str]) -> str:
        counter = self.save_counter
        try:
            count = int(value_of(counter))
        except errors.FailedPreconditionError:  # it was made after the session's initializer ran
            count = 0
        counter.load(count + 1)
        try:
            return write(f"{prefix}-{count + 1 if number is None else int(value_of(number))}")
        except BaseException:
            counter.load(count)
            raise

    def save(self, file_prefix: Any, options: CheckpointOptions | None = None) -> str:
        """Write the next numbered checkpoint, note it as the folder's newest, and return its prefix."""
        prefix = self._write_next(local_path(file_prefix), None, lambda x: self.write(x, options))
        write_state(os.path.dirname(prefix), [prefix])
        return prefix

    def _restore(self, save_path: Any, options: Any) -> LoadStatus:
        checked_options(options)
        if save_path is None:
            return LoadStatus(None, self)
        prefix = local_path(save_path.numpy() if isinstance(save_path, Tensor) else save_path)
        of_model = os.path.join(prefix, "variables", "variables")
        reader = CheckpointReader(of_model if tables(of_model) else prefix)
        return LoadStatus(Restore(reader, self), self)

    def read(self, save_path: Any, options: CheckpointOptions | None = None) -> LoadStatus:
        """Restore what `write` wrote: like `restore`, but it makes no `save_counter`."""
        return self._restore(save_path, options)

    def restore(self, save_path: Any, options: CheckpointOptions | None = None) -> LoadStatus:
        """Give variables their saved values, also those made later. With None, nothing is restored.

        `save_path` is a checkpoint's prefix or a SavedModel's folder.
        """
        if save_path is not None:
            _ = self.save_counter
        return self._restore(save_path, options)

    def sync(self) -> None:
        """Wait for saves in the background, of which there are never any."""
