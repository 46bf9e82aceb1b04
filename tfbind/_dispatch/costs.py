"""The cost model: how much work an op is, by itself or in a function. csrc/cost.c has the formulas.

Handing work to Eigen's pool and waiting for it takes tens of microseconds, so an op is small up to
about that much work. It then runs on the calling thread alone, with the GIL held. An op that is not listed
always gets the pool and gives up the GIL; so must any op that can block or call back into Python.

The rounding of a sum depends on how it is split among threads, so every shortcut must choose the same threads
as op-by-op execution does.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from tfbind._native.library import lib

CHEAP, _COSTLY, _MULTIPLICATIONS = 1 << 17, 1 << 15, 1 << 21
# Name prefixes of the ops that wait for other threads or machines.
_WAITING = tuple(
    """Collective Queue Barrier Mutex _Send _Recv RemoteCall Iterator MakeIterator ReduceDataset DatasetTo
    Reader Stage Unstage MapStage MapUnstage OrderedMap""".split()
)


class Cost(NamedTuple):
    """How to estimate an op's work. It mirrors `tfb_cost` in csrc/tfbind.h, which explains the fields."""

    formula: int
    limit: int = 0
    argument: int = 0
    sizes_at: int = -1


UNKNOWN, SMALL_CALL = Cost(lib.TFB_COST_UNKNOWN), Cost(lib.TFB_COST_SMALL_CALL)
_GRADIENT = lib.TFB_COST_CONVOLUTION_GRADIENT
_TABLE = {
    Cost(lib.TFB_COST_CONSTANT): """
        BroadcastArgs BroadcastGradientArgs ConcatOffset ExpandDims Identity IdentityN Rank Reshape Shape
        ShapeN Size Squeeze StopGradient VariableShape ReadVariableOp VarIsInitializedOp Bitcast
        EnsureShape""",
    Cost(lib.TFB_COST_INPUTS, CHEAP): """
        Abs All Any ArgMax ArgMin AssignAddVariableOp AssignSubVariableOp AssignVariableOp BiasAdd
        BiasAddGrad Cast Ceil ClipByValue Conj Cumsum Floor Imag InvertPermutation IsFinite IsInf IsNan
        L2Loss LeakyRelu LeakyReluGrad LogicalNot MatrixBandPart Max Mean Min Neg OnesLike Prod Real Relu
        Relu6 Relu6Grad ReluGrad ReverseV2 Round Select SigmoidGrad Sign Slice Snapshot Split SplitV Square
        StridedSlice Sum TanhGrad Transpose Unpack ZerosLike ResourceApplyGradientDescent
        ResourceApplyKerasMomentum ResourceApplyMomentum ResourceScatterAdd ResourceScatterSub
        ResourceScatterUpdate ResourceStridedSliceAssign DeepCopy""",
    Cost(lib.TFB_COST_INPUTS, _COSTLY): """
        Acos Asin Atan Cos Cosh Elu EluGrad Erf Erfc Exp Expm1 Log Log1p LogSoftmax Reciprocal ReciprocalGrad
        Rsqrt RsqrtGrad Selu SeluGrad Sigmoid Sin Sinh Softmax SoftmaxCrossEntropyWithLogits Softplus
        SoftplusGrad Softsign SoftsignGrad SparseSoftmaxCrossEntropyWithLogits Sqrt SqrtGrad Tan Tanh TopKV2
        AvgPool3D MaxPool3D
        Unique AvgPool MaxPool MaxPoolGrad FusedBatchNormV3 FusedBatchNormGradV3 ResourceApplyAdaMax
        ResourceApplyAdadelta ResourceApplyAdagradV2 ResourceApplyAdam ResourceApplyAdamWithAmsgrad
        ResourceApplyCenteredRMSProp ResourceApplyFtrlV2 ResourceApplyRMSProp""",
    Cost(lib.TFB_COST_SUM, CHEAP): "AddN ConcatV2 Pack",
    Cost(lib.TFB_COST_BROADCAST, CHEAP): """
        AddV2 BitwiseAnd BitwiseOr BitwiseXor DivNoNan Equal Greater GreaterEqual Less LessEqual LogicalAnd
        LogicalOr Maximum Minimum Mul MulNoNan NotEqual RealDiv SelectV2 SquaredDifference Sub""",
    Cost(lib.TFB_COST_BROADCAST, _COSTLY // 4): "Atan2 FloorDiv FloorMod Pow Xdivy Xlogy",
    Cost(lib.TFB_COST_MATMUL, _MULTIPLICATIONS): "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3",
    Cost(lib.TFB_COST_CONVOLUTION, _MULTIPLICATIONS): "Conv2D Conv3D DepthwiseConv2dNative",
    Cost(_GRADIENT, _MULTIPLICATIONS, ~1, 0): "Conv2DBackpropInput Conv3DBackpropInputV2",
    Cost(_GRADIENT, _MULTIPLICATIONS, ~1, 1): "Conv2DBackpropFilter Conv3DBackpropFilterV2",
    Cost(_GRADIENT, _MULTIPLICATIONS, ~3, 0): "DepthwiseConv2dNativeBackpropInput",
    Cost(_GRADIENT, _MULTIPLICATIONS, ~3, 1): "DepthwiseConv2dNativeBackpropFilter",
    Cost(lib.TFB_COST_EINSUM, _MULTIPLICATIONS): "Einsum",
    Cost(lib.TFB_COST_CUBIC, _MULTIPLICATIONS // 4): """
        Cholesky Eig LogMatrixDeterminant Lu MatrixDeterminant MatrixInverse MatrixLogarithm MatrixSolve
        MatrixSolveLs MatrixSquareRoot MatrixTriangularSolve Qr SelfAdjointEigV2 Svd""",
    Cost(lib.TFB_COST_SHAPE, CHEAP, sizes_at=0): "Fill StridedSliceGrad",
    Cost(lib.TFB_COST_SHAPE, _COSTLY, sizes_at=0): """
        RandomStandardNormal RandomUniform StatelessRandomNormalV2 StatelessRandomUniformV2
        StatelessRandomUniformIntV2 StatelessTruncatedNormalV2 RandomUniformInt TruncatedNormal""",
    Cost(lib.TFB_COST_SHAPE, CHEAP, sizes_at=1): "BroadcastTo",
    Cost(lib.TFB_COST_TILE, CHEAP, sizes_at=1): "Tile OneHot",
    Cost(lib.TFB_COST_GATHER, CHEAP): "GatherV2",
}
_BY_OP = {name: cost for cost, names in _TABLE.items() for name in names.split()}
# For the ops in `kernels.py`: the least work (multiplications or elements) at which another kernel may win.
LEAST_WORK = {
    name: least
    for least, names in {
        1 << 22: """Conv2D Conv2DBackpropInput Conv2DBackpropFilter Conv3D Conv3DBackpropInputV2
            Conv3DBackpropFilterV2""",
        1 << 21: """MatMul BatchMatMulV2 DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput
            DepthwiseConv2dNativeBackpropFilter""",
        _COSTLY + 1: "MaxPool MaxPoolGrad",
        1 << 16: "AvgPool Softmax",
        1 << 18: "AddV2 BiasAdd Mul RealDiv Sub",
    }.items()
    for name in names.split()
}


def waits(op_name: str) -> bool:
    """Whether an op's kernel may wait for a thread of the runtime, or for another machine."""
    return op_name.startswith(_WAITING) or "Dataset" in op_name


def _own_axes(equation: bytes) -> int:
    """A bit mask of the axes of an einsum's second operand that the first may lack. Bit 0 is the last."""
    first, _, second = equation.partition(b"->")[0].partition(b",")
    _, ellipsis, last = second.rpartition(b"...")
    own = sum(1 << back for back, label in enumerate(last[:-63:-1]) if label not in first)
    shares_the_rest = not ellipsis or (b"..." in first and second.startswith(b"..."))
    return own if shares_the_rest else own | -1 << min(len(last), 62)


def cost_of(op_name: str, attrs: dict[str, Any]) -> Cost:
    """How the work of an op with these attrs follows from its inputs."""
    cost = _BY_OP.get(op_name, UNKNOWN)
    if cost.formula == lib.TFB_COST_MATMUL:
        return cost._replace(argument=int(attrs.get("transpose_a") or attrs.get("adj_x") or 0))
    if cost.formula == lib.TFB_COST_EINSUM:
        return cost._replace(argument=_own_axes(attrs.get("equation", b"")))
    if cost.formula == lib.TFB_COST_CONVOLUTION and attrs.get("padding") == b"EXPLICIT":
        return UNKNOWN  # the padding may add any amount of work
    return cost


def _estimate(cost: Cost, inputs: Sequence[Any], outputs: Sequence[Any], unknown: int = 1) -> float:
    """The estimated work of a node. Each unknown dimension counts as `unknown`."""
    shapes = [tensor._dims for tensor in inputs]
    if cost.sizes_at >= 0:  # this input holds sizes, which the output's static shape reflects
        shapes[cost.sizes_at] = outputs[0]._dims
        cost = cost._replace(formula=lib.TFB_COST_SHAPE) if cost.formula == lib.TFB_COST_TILE else cost
    if None in shapes:
        return 0 if cost.formula == lib.TFB_COST_CONSTANT else math.inf
    flat = [unknown if size is None else size for dims in shapes for size in (len(dims), *dims)]
    return lib.tfb_estimate([cost], flat, len(shapes))


def is_small(plan: Any, inputs: Sequence[Any], outputs: Sequence[Any], unknown: int = 1) -> bool:
    """Whether a node, run as an eager op, would keep to the calling thread."""
    return plan.cost is not UNKNOWN and _estimate(plan.cost, inputs, outputs, unknown) <= plan.cost.limit


def may_sum(plan: Any) -> bool:
    """Whether an op's result may depend on how many threads share its work."""
    return plan.cost.limit == _MULTIPLICATIONS or plan.type in (
        "Sum",
        "Mean",
        "Prod",
        "L2Loss",
        "BiasAddGrad",
    )


def elements(plan: Any, inputs: Sequence[Any], outputs: Sequence[Any]) -> float:
    """A node's work, in elements of a cheap op. It is at least the size of the node's largest tensor."""
    shapes = [tensor._dims for tensor in (*inputs, *outputs) if tensor.dtype._numpy is not None]
    if None in shapes or plan.type.startswith((*_WAITING, "BlockLSTM")):
        return math.inf
    largest = max((math.prod(size or 1 for size in dims) for dims in shapes), default=0)
    cost = _BY_OP[plan.type] if plan.cost is UNKNOWN and plan.type in _BY_OP else plan.cost
    if cost.limit <= CHEAP:
        return largest
    return max(largest, _estimate(cost, inputs, outputs) * CHEAP / _MULTIPLICATIONS)
