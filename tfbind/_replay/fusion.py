"""Fusion: grouping memory-bound ops into clusters, which XLA compiles to a few loops without temporaries."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from tfbind._dispatch import gate, kernels, opdef
from tfbind._dispatch.costs import LEAST_WORK
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._graph.native_function import NativeFunction, Step
from tfbind._graph.subgraph import Subgraph
from tfbind._native import errors
from tfbind._native.probes import probe
from tfbind._replay.copying import needs, size_of
from tfbind._runtime.state import recording_to
from tfbind._values import dtypes, ops
from tfbind._values.convert import to_tensor

_VIEWS = {"Reshape", "ExpandDims", "Squeeze"}
_SUMS = {"BiasAddGrad", "Mean", "Sum"}
_PRODUCTS = {"BatchMatMulV2", "MatMul"}
FUSIBLE = (
    _VIEWS
    | _PRODUCTS
    | set(
        """Abs Add AddN AddV2 BiasAdd BiasAddGrad BroadcastTo Cast ConcatV2 Elu EluGrad Equal Erf Erfc Exp
    Fill Greater GreaterEqual LeakyRelu LeakyReluGrad Less LessEqual Maximum Mean Minimum Mul Neg Pow
    RealDiv Relu Relu6 Relu6Grad ReluGrad Rsqrt RsqrtGrad SelectV2 Sigmoid SigmoidGrad Softmax Split
    Sqrt SqrtGrad Square SquaredDifference Sub Sum Tanh TanhGrad Transpose ZerosLike""".split()
    )
)


def _rounded(x: Any) -> Any:
    """Force a product to be rounded. With a fused multiply-add, `a * a - a * a` could be negative."""
    return ops.SelectV2(ops.IsNan(x), math.nan, x)


def _divided(x: Any, y: Any) -> Any:
    """`x / y` with operands hidden from XLA, which would use a reciprocal, so that `y / y` might not be 1."""
    return ops.RealDiv(ops.SelectV2(ops.IsNan(y), y, x), ops.SelectV2(ops.IsNan(x), x, y))


# Replacements for ops whose XLA version differs from their kernel in NaNs, infinities or exact results.
_EXACT: dict[str, Callable[..., Any]] = {
    "Mul": lambda x, y: _rounded(x * y),
    "Pow": lambda x, y: _rounded(ops.Pow(x, y)),
    "Square": lambda x: _rounded(x * x),
    "SquaredDifference": lambda x, y: _rounded(ops.SquaredDifference(x, y)),
    "RealDiv": _divided,
    "Cast": lambda x: ops.SelectV2(x, 1.0, 0.0),
    "Maximum": lambda x, y: ops.SelectV2((x >= y) | ops.IsNan(x), x, y),
    "Minimum": lambda x, y: ops.SelectV2((x <= y) | ops.IsNan(x), x, y),
    "EluGrad": lambda grad, y: ops.SelectV2(y < 0.0, (y + 1.0) * grad, grad),
    "ReluGrad": lambda grad, x: ops.SelectV2(x > 0.0, grad, grad * 0.0),
    "Relu6Grad": lambda grad, x: ops.SelectV2((x > 0.0) & (x < 6.0), grad, grad * 0.0),
    "SqrtGrad": lambda y, grad: ops.SelectV2(ops.Equal(grad, 0.0), 0.0, grad * 0.5 / y),
    "RsqrtGrad": lambda y, grad: ops.SelectV2(ops.Equal(grad, 0.0), 0.0, (y * y * -0.5) * (grad * y)),
}
# The overhead of one op, the overhead of an XLA launch, and the most work that counts as a light op. The unit
# is the time that a cheap elementwise op spends on one element.
_PER_OP, _PER_LAUNCH, _LIGHT = 1 << 11, 1 << 16, 1 << 12
_PASSES = dict.fromkeys(_VIEWS, 0) | {"Softmax": 4}
_LONGEST, _WIDEST, _MOST_PER_FUNCTION = 200, 20, 64  # ops of a cluster; tensors of an op; clusters
_MOST_PRODUCTS = 8  # in a cluster, which holds its inputs until it ends
_DEEPEST_BROADCAST = 16  # ops in a row before a broadcast, which XLA may do again for each element
MOST_COMPILED = 1024  # in a process: XLA never frees a compilation, of about 200 KB
_compiled: dict[Hashable, Plan | None] = {}


def _is_built_in(step: Step, at: int) -> bool:
    """Whether an input is compiled in as a constant.

    Floats other than exponents are passed as arguments, because XLA would reorder sums of constants.
    """
    tensor = step.inputs[at]
    is_setting = tensor.dtype.is_integer or (step.op.type, at) == ("Pow", 1)
    return is_setting and tensor.op._constant is not None and size_of(tensor) <= 64


def _is_thick(step: Step) -> bool:
    """Whether a matrix product has a size and shape at which XLA is as fast as oneDNN."""
    is_large = kernels.plain_work(step.plan, step.inputs) >= LEAST_WORK[step.op.type]
    return is_large and not kernels.transposes_much(step.plan, *(x._dims for x in step.inputs))


def is_fusible(step: Step) -> bool:
    """Whether XLA and the op's own kernel agree on all input values, apart from rounding."""
    if step.op.type not in FUSIBLE or len(step.inputs) + len(step.outputs) > _WIDEST:
        return False
    if step.op.type == "Pow" and not (
        _is_built_in(step, 1) and step.inputs[1].op._constant.numpy().tolist() in (2, 3)
    ):
        return False
    if step.op.type in _PRODUCTS and not _is_thick(step):
        return False
    flowing = [*(x for at, x in enumerate(step.inputs) if not _is_built_in(step, at)), *step.outputs]
    kinds = [tensor.dtype for tensor in flowing]
    if step.op.type == "Cast" and kinds != [dtypes.bool, dtypes.float32]:
        return False
    has_sizes = all(0 < size_of(tensor) < math.inf for tensor in (*step.inputs, *step.outputs))
    return has_sizes and set(kinds) <= {dtypes.float32, dtypes.bool}


def _work(step: Step) -> float:
    """A step's cost, in elements of a cheap op. A broadcast counts double: Eigen does it at half speed."""
    sizes = [size_of(x) for x in (*step.inputs, *step.outputs) if x.dtype._numpy is not None]
    largest = max(sizes, default=0)
    if step.op.type in _PRODUCTS:  # XLA does no better on the product itself
        return size_of(step.outputs[0])
    passes = _PASSES.get(step.op.type, 1 + any(1 < size < largest for size in sizes))
    return largest * passes


def _runs(steps: Sequence[Step]) -> Iterator[Step | list[Step]]:
    """The steps, with each run of fusible ones in a list. A light op is postponed if it would end a run."""
    members: dict[Any, Step] = {}
    waiting: dict[Any, Step] = {}
    depths: dict[Any, int] = {}
    for step in steps:
        sources = needs(step)
        follows, waits = (any(op in group for op in sources) for group in (members, waiting))
        joins = is_fusible(step) and (follows or waits or step.op.type not in _VIEWS)
        if (waits or (follows and not joins)) and _work(step) <= _LIGHT and not step.plan.op.function_attrs:
            waiting[step.op] = step
            continue
        is_costly = joins and any(
            x.op in members and depths[x.op] > _DEEPEST_BROADCAST and size_of(x) < size_of(step.outputs[0])
            for x in step.inputs
        )
        is_full = len(members) >= _LONGEST or (
            joins
            and step.op.type in _PRODUCTS
            and sum(op.type in _PRODUCTS for op in members) >= _MOST_PRODUCTS
        )
        if waits or (follows and not joins) or is_costly or is_full:
            yield list(members.values())
            yield from waiting.values()
            members, waiting = {}, {}
        if joins:
            above = [depths[op] for op in sources if op in members and step.op.type not in _SUMS | _PRODUCTS]
            members[step.op], depths[step.op] = step, 1 + max(above, default=0)
        else:
            yield step
    yield list(members.values())
    yield from waiting.values()


class Cluster:
    """Steps fused into one call. Reshapes needed outside it (`views`) are redone there, to save a copy."""

    def __init__(self, steps: list[Step], uses: Counter[Any]) -> None:
        self.steps = steps
        inside = Counter(tensor._key for step in steps for tensor in step.inputs)
        outside = Counter(
            {x._key: 1 for step in steps for x in step.outputs if uses[x._key] > inside[x._key]}
        )
        self.views: list[Step] = []
        for step in reversed(steps):
            if step.op.type in _VIEWS and outside.pop(step.outputs[0]._key, 0):
                self.views.insert(0, step)
                outside[step.inputs[0]._key] += 1
        self.outputs = [tensor for step in steps for tensor in step.outputs if tensor._key in outside]
        self.inputs: list[Any] = []
        places = {x._key: -1 - at for at, x in enumerate(x for step in steps for x in step.outputs)}

        def source(step: Step, at: int) -> Hashable:
            tensor = step.inputs[at]
            if _is_built_in(step, at):
                return tensor.dtype, tensor._dims, tensor.op._constant._static_value().tobytes()
            if tensor._key not in places:
                places[tensor._key] = len(self.inputs)
                self.inputs.append(tensor)
            return places[tensor._key]

        nodes = [
            (x.op.type, *x.plan.encoded.items(), *(source(x, at) for at in range(len(x.inputs))))
            for x in steps
        ]
        self.key = *nodes, *((x.dtype, x._dims) for x in self.inputs), *(places[x._key] for x in self.outputs)
        spared = sum(_work(step) + _PER_OP for step in steps) - sum(map(size_of, self.outputs))
        self.gain = spared - _PER_LAUNCH - _PER_OP * (len(self.inputs) + len(self.outputs))

    @classmethod
    def of(cls, step: Step) -> Cluster:
        """One step alone, with all its outputs."""
        return cls([step], Counter(tensor._key for tensor in step.outputs))

    def compiled(self) -> Plan | None:
        """The call's plan, compiled by running it once. None if XLA fails or `MOST_COMPILED` is reached."""
        if self.key not in _compiled and len(_compiled) < MOST_COMPILED:
            _compiled[self.key] = _compile(self._function())
        return _compiled.get(self.key)

    def call(self, run: Any, inputs: Sequence[Any]) -> Sequence[Any]:
        """The outputs of a cluster that has been compiled."""
        return run(_compiled[self.key], inputs)

    def _function(self) -> NativeFunction:
        graph = Subgraph("fused")
        inputs = [graph.placeholder_like(tensor) for tensor in self.inputs]
        values = {old._key: new for old, new in zip(self.inputs, inputs)}
        for step in self.steps:
            given = [
                graph._add_constant(x.op._constant, None) if _is_built_in(step, at) else values[x._key]
                for at, x in enumerate(step.inputs)
            ]
            if step.op.type in _EXACT and is_fusible(step):
                with graph.as_default(), recording_to():
                    results = [_EXACT[step.op.type](*given)]
            else:
                results = graph._add_op(step.plan, given, None).outputs
            values.update(zip((x._key for x in step.outputs), results))
        return NativeFunction(graph, inputs, [values[tensor._key] for tensor in self.outputs])


def _compile(function: NativeFunction) -> Plan | None:
    function.graph.compiled = True
    try:
        op = copy.copy(opdef.get("XlaLaunch"))
        op.reusable = True
        kinds = [[tensor.dtype for tensor in tensors] for tensors in (function.inputs, function.outputs)]
        attrs = dict(
            Tconstants=[], Targs=kinds[0], Nresources=0, Tresults=kinds[1], function=function.register()
        )
        plan = Plan(op, attrs, (0, len(function.inputs), 0))
        gate.run(plan, [to_tensor(np.zeros(x._dims, x.dtype._numpy)) for x in function.inputs])
    except errors.OpError:
        return None
    return plan


def clustered(steps: Sequence[Step], outputs: Sequence[Any]) -> list[Step | Cluster]:
    """The steps in program order, with the runs that gain most from fusion replaced by compiled clusters."""
    uses = Counter(tensor._key for tensor in (*outputs, *(x for step in steps for x in step.inputs)))
    parts = [Cluster(run, uses) if type(run) is list else run for run in _runs(steps) if run]
    gains: Counter[Any] = Counter()
    for part in parts:
        if type(part) is Cluster and part.gain > 0 and part.outputs:
            gains[part.key] += part.gain  # type: ignore[assignment]
    best = dict(gains.most_common(_MOST_PER_FUNCTION))
    found: list[Any] = []
    for part in parts:
        if type(part) is not Cluster:
            found.append(part)
        else:
            found += [part, *part.views] if part.key in best and has_xla() and part.compiled() else part.steps
    return found


def compiled_op(plan: Plan, like: Sequence[Any]) -> Plan | None:
    """The plan of one op compiled alone for tensors like these. None as in `Cluster.compiled`."""
    graph = Subgraph("single")
    inputs = [graph.placeholder_like(tensor) for tensor in like]
    op = graph._add_op(plan, inputs, None)
    return Cluster.of(Step(op, plan, inputs, op.outputs, ())).compiled()


@probe("XLA fusion")
def has_xla() -> bool:
    one = to_tensor(1.0)
    plan = compiled_op(plan_for(opdef.get("Neg"), {}), [one])
    return plan is not None and float(gate.run(plan, [one])[0]) == -1
