"""The text file that lists a folder's checkpoints, and reading the newest of them."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfbind._native import errors, protos
from tfbind.io._paths import accessing, local_path
from tfbind.train._checkpoint_files import CheckpointReader
from tfbind.train._checkpoint_formats import tables
from tfbind.train._staging import write_file


def get_checkpoint_state(checkpoint_dir: Any, latest_filename: str | None = None) -> Any:
    """The folder's CheckpointState proto, or None if it has none."""
    from google.protobuf import text_format

    folder = local_path(checkpoint_dir)
    path = os.path.join(folder, latest_filename or "checkpoint")
    if not os.path.isfile(path):
        return None
    with accessing(path), open(path, "rb") as stream:
        text = stream.read()
    try:
        state = text_format.Merge(text.decode(), protos.CheckpointState())
    except (text_format.ParseError, UnicodeError) as error:
        # With None, a training script would start afresh and write over its checkpoints.
        raise errors.DataLossError(None, None, f"{path} is corrupt: {error}") from None
    if not state.model_checkpoint_path:
        raise ValueError(f"{path} names no checkpoint. It may be truncated.")
    state.model_checkpoint_path = os.path.join(folder, state.model_checkpoint_path)
    state.all_model_checkpoint_paths[:] = [os.path.join(folder, x) for x in state.all_model_checkpoint_paths]
    return state


def write_state(
    folder: str,
    prefixes: Sequence[str],
    latest_filename: str | None = None,
    relative: bool = True,
    **timestamps: Any,
) -> None:
    """List `prefixes`, of which the last is the newest."""
    from google.protobuf import text_format

    paths = [x if os.path.isabs(x) and not relative else os.path.relpath(x, folder or ".") for x in prefixes]
    state = protos.CheckpointState(
        model_checkpoint_path=paths[-1], all_model_checkpoint_paths=paths, **timestamps
    )
    text = text_format.MessageToString(state, as_utf8=False)
    write_file(os.path.join(folder, latest_filename or "checkpoint"), text.encode())


def latest_checkpoint(checkpoint_dir: Any, latest_filename: str | None = None) -> str | None:
    """The prefix of the folder's newest checkpoint, or None.

    Args:
        checkpoint_dir: The folder.
        latest_filename: The file in it that lists the checkpoints, by default `checkpoint`.

    Example:
        >>> _ = tf.train.Checkpoint(v=tf.Variable(7)).save("run/step")
        >>> tf.train.latest_checkpoint("run")
        'run/step-1'
    """
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    if state is None:
        return None
    prefix = state.model_checkpoint_path
    if tables(prefix):
        return prefix
    warnings.warn(
        f"The newest checkpoint is listed as {prefix}, but {prefix}.index is missing.", stacklevel=2
    )
    return None


def load_checkpoint(ckpt_dir_or_file: Any) -> CheckpointReader:
    """A reader for the checkpoint with this prefix, or for the newest in this folder."""
    path = local_path(ckpt_dir_or_file)
    prefix = latest_checkpoint(path) if os.path.isdir(path) and not tables(path) else path
    if prefix is None:
        raise ValueError(f"The folder {path} has no file `checkpoint` that names an existing checkpoint.")
    return CheckpointReader(prefix)


def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, list[int]]]:
    """The name and shape of each tensor in a checkpoint."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: Any, name: str) -> Any:
    """The value of one tensor in a checkpoint."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


def checkpoints_iterator(
    checkpoint_dir: Any,
    min_interval_secs: float = 0,
    timeout: float | None = None,
    timeout_fn: Callable[[], bool] | None = None,
) -> Iterator[str]:
    """Each new checkpoint of a folder, until none comes for `timeout` seconds and `timeout_fn` agrees."""
    last, since = None, time.monotonic()
    while True:
        prefix = latest_checkpoint(checkpoint_dir)
        if prefix not in (None, last):
            last, due = prefix, time.monotonic() + min_interval_secs
            yield prefix
            time.sleep(max(0, due - time.monotonic()))
        elif timeout is None or time.monotonic() - since < timeout:
            time.sleep(0.1)
            continue
        elif timeout_fn is None or timeout_fn():
            return
        since = time.monotonic()
