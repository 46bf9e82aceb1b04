"""Callbacks that write the logs to files."""
# ruff: noqa: ARG002

from __future__ import annotations

import csv
import os
import time
from typing import Any

import numpy as np

from tfbind.keras.callbacks._callback import Callback


class CSVLogger(Callback):
    """Writes a row of the logs after each epoch."""

    def __init__(self, filename: Any, separator: str = ",", append: bool = False) -> None:
        self.filename, self.sep, self.append = os.fspath(filename), separator, append
        self.keys: list[str] | None = None

    def on_train_begin(self, logs: Any = None) -> None:
        if not self._is_chief:
            return
        with open(self.filename, "a+" if self.append else "w+", newline="", encoding="utf-8") as file:
            file.seek(0)
            header = next(csv.reader(file, delimiter=self.sep), None)
        self.keys = header[1:] if header else None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if not self._is_chief:
            return
        logs = logs or {}
        rows: list[Any] = []
        if self.keys is None:
            self.keys = sorted(logs)
            if not any(key.startswith("val_") for key in logs):  # validation may come in a later epoch
                self.keys += [f"val_{key}" for key in self.keys]
            rows.append(["epoch", *self.keys])
        values = [logs.get(key, "NA") for key in self.keys]
        rows.append([epoch, *(np.asarray(value).tolist() for value in values)])
        with open(self.filename, "a", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=self.sep).writerows(rows)


def _as_images(weight: np.ndarray) -> np.ndarray | None:
    """A vector or a matrix as one image, and a kernel with three axes as one per channel."""
    weight = np.squeeze(weight)
    if weight.ndim == 3:
        return weight.transpose(2, 0, 1)[..., None]
    if weight.ndim == 1:
        return weight[None, :, None, None]
    return (
        (weight.T if len(weight) > weight.shape[1] else weight)[None, ..., None] if weight.ndim == 2 else None
    )


class TensorBoard(Callback):
    """Writes summaries under `log_dir`/train and `log_dir`/validation, with the tags that Keras uses."""

    def __init__(
        self,
        log_dir: Any = "logs",
        histogram_freq: int = 0,
        write_graph: bool = True,
        write_images: bool = False,
        write_steps_per_second: bool = False,
        update_freq: Any = "epoch",
        profile_batch: Any = 0,
        embeddings_freq: int = 0,
        embeddings_metadata: Any = None,
    ) -> None:
        refused = dict(
            profile_batch=profile_batch,
            embeddings_freq=embeddings_freq,
            embeddings_metadata=embeddings_metadata,
        )
        for name, value in refused.items():
            if value:
                raise ValueError(f"`{name}` is not supported.")
        self.update_freq = 1 if update_freq == "batch" else update_freq
        if update_freq != "epoch" and (not isinstance(self.update_freq, int) or self.update_freq < 1):
            raise ValueError(
                f"`update_freq` must be 'epoch', 'batch' or a positive integer, not {update_freq!r}."
            )
        self.log_dir, self.histogram_freq, self.write_graph = os.fspath(log_dir), histogram_freq, write_graph
        self.write_images, self.write_steps_per_second = write_images, write_steps_per_second
        self._writers: dict[str, Any] = {}
        self._batches = 0
        self._in_fit = False

    def _writer(self, name: str) -> Any:
        from tfbind import summary

        if name not in self._writers:
            folder = os.path.join(self.log_dir, name)
            self._writers[name] = (
                summary.create_file_writer(folder) if self._is_chief else summary.create_noop_writer()
            )
        return self._writers[name]

    def _scalars(self, folder: str, values: dict[str, Any], step: Any) -> None:
        from tfbind import summary

        if values:
            with self._writer(folder).as_default():
                for tag, value in values.items():
                    if np.ndim(value) == 0:
                        summary.scalar(tag, value, step=step)

    def _abandon(self) -> None:
        self._in_fit = False
        while self._writers:
            self._writers.popitem()[1].close()

    def _hears(self, hook: str) -> bool:
        return (self.update_freq != "epoch" or type(self) is not TensorBoard) and super()._hears(hook)

    def on_train_begin(self, logs: Any = None) -> None:
        self._in_fit, self._batches = True, 0
        if self.write_graph:
            self._write_structure()

    def _write_structure(self) -> None:
        """The model's config, which TensorBoard draws as its conceptual graph."""
        from tfbind import summary
        from tfbind.summary._kinds import metadata_for

        try:
            text = self.model.to_json()
        except (TypeError, ValueError, NotImplementedError):  # a model without a config has no such graph
            return
        with self._writer("train").as_default():
            summary.write("keras", text, step=0, metadata=metadata_for("graph_keras_model", content=b"1"))

    def on_train_end(self, logs: Any = None) -> None:
        self._abandon()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._batches += 1
        if self.update_freq != "epoch" and self._batches % self.update_freq == 0:
            self._scalars(
                "train", {f"batch_{name}": value for name, value in (logs or {}).items()}, self._batches
            )

    def _iterations(self) -> int:
        return 0 if self.model.optimizer is None else int(self.model.optimizer.iterations)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._began = time.perf_counter(), self._iterations()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs = dict(logs or {})
        if self.model.optimizer is not None:
            logs["learning_rate"] = float(self.model.optimizer.learning_rate)
        if self.write_steps_per_second:
            logs["steps_per_second"] = (self._iterations() - self._began[1]) / (
                time.perf_counter() - self._began[0]
            )
        self._scalars("train", {f"epoch_{k}": v for k, v in logs.items() if not k.startswith("val_")}, epoch)
        self._scalars(
            "validation", {f"epoch_{k[4:]}": v for k, v in logs.items() if k.startswith("val_")}, epoch
        )
        if self.histogram_freq and epoch % self.histogram_freq == 0:
            self._write_weights(epoch)
        for writer in self._writers.values():
            writer.flush()

    def _write_weights(self, epoch: int) -> None:
        from tfbind import summary

        with self._writer("train").as_default():
            for weight in self.model.weights:
                name = getattr(weight, "path", weight.name).replace(":", "_")
                summary.histogram(f"{name}/histogram", weight, step=epoch)
                if self.write_images and (images := _as_images(weight.numpy())) is not None:
                    summary.image(f"{name}/image", images, step=epoch)

    def on_test_end(self, logs: Any = None) -> None:
        values = {f"evaluation_{name}_vs_iterations": value for name, value in (logs or {}).items()}
        self._scalars("validation", values, self._iterations())
        if not self._in_fit:
            self._abandon()
