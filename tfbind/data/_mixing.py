"""Datasets that take each element from one of several others."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.data._base import DatasetBase, checked_dataset
from tfbind.data._elements import common_spec, specs_match


def _listed(datasets: Any) -> list[Any]:
    found = [checked_dataset(dataset, "datasets") for dataset in datasets]
    if not found:
        raise ValueError("`datasets` is empty, but at least one is needed.")
    return found


def choose(cls: Any, datasets: Any, choices: Any, stop_on_empty: bool) -> Any:
    """See Dataset.choose_from_datasets."""
    datasets, found = _listed(datasets), checked_dataset(choices, "choice_dataset").element_spec
    if not specs_match(TensorSpec((), dtypes.int64), found, compatible=True):
        raise TypeError(f"`choice_dataset` must give int64 scalars, but gives {found}.")
    spec = common_spec(*(dataset.element_spec for dataset in datasets))
    return cls._make(
        "DirectedInterleaveDataset", (choices, datasets), spec, stop_on_empty_dataset=stop_on_empty
    )


def _draw(weights: Tensor, seed: Tensor) -> Tensor:
    return ops.Reshape(ops.StatelessMultinomial(ops.ExpandDims(ops.Log(weights), 0), 1, seed), ())


def sample(cls: Any, datasets: Any, weights: Any, seed: Any, stop_on_empty: bool, rerandomize: Any) -> Any:
    """See Dataset.sample_from_datasets."""
    datasets = _listed(datasets)
    if isinstance(weights, DatasetBase):
        choices = cls.zip(weights, cls.random(seed, rerandomize).batch(2)).map(_draw)
        return choose(cls, datasets, choices, stop_on_empty)
    weights = [1.0] * len(datasets) if weights is None else weights
    shape = weights.shape if isinstance(weights, Operand) else TensorShape([len(weights)])
    if not shape.is_compatible_with([len(datasets)]):
        raise ValueError(f"There are {len(datasets)} datasets, but `weights` has the shape {shape}.")
    if not isinstance(weights, Operand):  # one that is never drawn would never be seen to end
        drawn = [at for at, weight in enumerate(weights) if weight > 0] or [0]
        datasets, weights = [datasets[at] for at in drawn], [weights[at] for at in drawn]
    weights = convert_to_tensor(weights)
    if weights.dtype not in (dtypes.float32, dtypes.float64):
        raise TypeError(f"`weights` must be float32 or float64, but are {weights.dtype.name}.")
    known = static_value(weights)
    if known is not None and known.min() == 0 and known.max() > 0:
        return sample(cls, datasets, list(known), seed, stop_on_empty, rerandomize)
    if len(datasets) == 1:
        return datasets[0]
    choices = cls.random(seed, rerandomize).batch(2).map(lambda pair: _draw(weights, pair))
    return choose(cls, datasets, choices, stop_on_empty)
