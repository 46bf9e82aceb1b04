"""Einstein summation over any number of operands. The kernel takes one or two."""

from __future__ import annotations

import functools
import re
from typing import Any

from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.tensor import Tensor

# In parsed subscripts an ellipsis is this one character, which opt_einsum takes for a label.
DOTS = "…"
_SUBSCRIPTS = re.compile(f"[a-zA-Z]*{DOTS}?[a-zA-Z]*")


@functools.lru_cache(maxsize=512)
def parse(equation: str) -> tuple[tuple[str, ...], str]:
    """The subscripts of each input, and those of the output, which may be implicit."""
    left, arrow, output = "".join(equation.split()).replace("...", DOTS).partition("->")
    inputs = tuple(left.split(","))
    if DOTS in equation or not all(_SUBSCRIPTS.fullmatch(part) for part in (*inputs, output)):
        raise ValueError(f"{equation!r} must be letters, with at most one '...' per operand and one '->'.")
    if not arrow:
        once = sorted(label for label in left if label.isalpha() and left.count(label) == 1)
        return inputs, DOTS * (DOTS in left) + "".join(once)
    for label in output.replace(DOTS, ""):
        if label not in left or output.count(label) > 1:
            raise ValueError(f"In {equation!r}, {label!r} must be in an input, and once in the output.")
    return inputs, output


@functools.lru_cache(maxsize=512)
def written(inputs: tuple[str, ...], output: str) -> str:
    """The equation as the kernel takes it."""
    return f"{','.join(inputs)}->{output}".replace(DOTS, "...")


def _sizes(inputs: tuple[str, ...], shapes: tuple[Any, ...]) -> dict[str, int]:
    """A size per label, for choosing an order. One that is unknown counts as 1."""
    sizes = dict.fromkeys("".join(inputs), 1)
    for at, (labels, dims) in enumerate(zip(inputs, shapes)):
        if dims is None:
            continue
        spare = len(dims) - len(labels.replace(DOTS, ""))
        if spare < 0 or (spare and DOTS not in labels):
            raise ValueError(f"Operand {at} has shape {dims}, which does not fit its subscripts {labels!r}.")
        own: dict[str, int] = {}
        for label, size in zip(labels.replace(DOTS, DOTS * spare), dims):
            own[label] = (size or 1) * (own.get(label, 1) if label == DOTS else 1)
        sizes.update({label: max(size, sizes[label]) for label, size in own.items()})
    return sizes


@functools.lru_cache(maxsize=512)
def _steps(equation: str, shapes: tuple[Any, ...], optimize: Any) -> list[tuple[int, int, str]]:
    """Each step removes two operands by position, the later one first, and appends their product."""
    import opt_einsum

    inputs, output = parse(equation)
    sizes = _sizes(inputs, shapes)
    path, _ = opt_einsum.contract_path(
        f"{','.join(inputs)}->{''.join(label for label in output if label in sizes)}",
        *(tuple(sizes[label] for label in labels) for labels in inputs),
        shapes=True,
        optimize=optimize,
    )
    pending = list(inputs)
    pairs = [sorted(pair) for pair in path]
    if len(pairs) != len(inputs) - 1 or any(len(pair) != 2 for pair in pairs):
        pairs = [[0, 1]] * (len(inputs) - 1)
    steps = []
    for first, second in pairs:
        both = pending.pop(second), pending.pop(first)
        needed = "".join(pending) + output + DOTS
        kept = "".join(label for label in dict.fromkeys("".join(both)) if label in needed)
        pending.append(kept if pending else output)
        steps.append((second, first, written(both, pending[-1])))
    return steps


def einsum(equation: str, *inputs: Any, **kwargs: Any) -> Tensor:
    """Sum products over labelled axes, as in `einsum("ij,jk->ik", a, b)`.

    The keywords are `name`, and `optimize`, which is opt_einsum's way to order three or more operands.
    """
    name, optimize = kwargs.pop("name", None), kwargs.pop("optimize", "greedy")
    if kwargs:
        raise TypeError(f"einsum takes the keywords `name` and `optimize`, but got {sorted(kwargs)}.")
    subscripts, output = parse(equation)
    if len(subscripts) != len(inputs):
        raise ValueError(f"{equation!r} describes {len(subscripts)} operands, but got {len(inputs)}.")
    if len(inputs) <= 2:
        return ops.Einsum(list(inputs), equation=written(subscripts, output), name=name)
    dtype = next((x.dtype for x in inputs if isinstance(x, Operand)), None)
    pending = [convert_to_tensor(x, dtype_hint=dtype) for x in inputs]
    if isinstance(optimize, list):
        optimize = tuple(map(tuple, optimize))
    for second, first, step in _steps(equation, tuple(x._dims for x in pending), optimize):
        both = [pending.pop(second), pending.pop(first)]
        pending.append(ops.Einsum(both, equation=step, name=None if pending else name))
    return pending[0]
