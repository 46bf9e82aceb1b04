"""When an op is small: run on the calling thread alone, with the GIL held.

Handing work to Eigen's pool and waiting for it takes tens of microseconds, so an op is small up to
about that much work. An op that is not listed always gets the pool and gives up the GIL; so must any
op that can block or call back into Python.
"""

from typing import Any

from tfbind._native.library import lib

CHEAP, _COSTLY, _MULTIPLICATIONS = 1 << 17, 1 << 15, 1 << 21

# (estimate, its argument, the most elements that are still small): ops
_TABLE = {
    (lib.TFB_COST_CONSTANT, 0, 0): """
        BroadcastArgs BroadcastGradientArgs ConcatOffset ExpandDims Identity IdentityN Rank Reshape Shape
        ShapeN Size Squeeze StopGradient VariableShape ReadVariableOp VarIsInitializedOp Bitcast
        EnsureShape""",
    (lib.TFB_COST_INPUTS, 0, CHEAP): """
        Abs All Any ArgMax ArgMin AssignAddVariableOp AssignSubVariableOp AssignVariableOp BiasAdd
        BiasAddGrad Cast Ceil ClipByValue Conj Cumsum Floor Imag InvertPermutation IsFinite IsInf IsNan
        L2Loss LeakyRelu LeakyReluGrad LogicalNot MatrixBandPart Max Mean Min Neg OnesLike Prod Real Relu
        Relu6 Relu6Grad ReluGrad ReverseV2 Round Select SigmoidGrad Sign Slice Snapshot Split SplitV Square
        StridedSlice Sum TanhGrad Transpose Unpack ZerosLike ResourceApplyGradientDescent
        ResourceApplyKerasMomentum ResourceApplyMomentum ResourceScatterAdd ResourceScatterSub
        ResourceScatterUpdate ResourceStridedSliceAssign""",
    (lib.TFB_COST_INPUTS, 0, _COSTLY): """
        Acos Asin Atan Cos Cosh Elu EluGrad Erf Erfc Exp Expm1 Log Log1p LogSoftmax Reciprocal ReciprocalGrad
        Rsqrt RsqrtGrad Selu SeluGrad Sigmoid Sin Sinh Softmax SoftmaxCrossEntropyWithLogits Softplus
        SoftplusGrad Softsign SoftsignGrad SparseSoftmaxCrossEntropyWithLogits Sqrt SqrtGrad Tan Tanh TopKV2
        Unique AvgPool MaxPool MaxPoolGrad FusedBatchNormV3 FusedBatchNormGradV3 ResourceApplyAdaMax
        ResourceApplyAdadelta ResourceApplyAdagradV2 ResourceApplyAdam ResourceApplyAdamWithAmsgrad
        ResourceApplyCenteredRMSProp ResourceApplyFtrlV2 ResourceApplyRMSProp""",
    (lib.TFB_COST_SUM, 0, CHEAP): "AddN ConcatV2 Pack",
    (lib.TFB_COST_BROADCAST, 0, CHEAP): """
        AddV2 BitwiseAnd BitwiseOr BitwiseXor DivNoNan Equal Greater GreaterEqual Less LessEqual LogicalAnd
        LogicalOr Maximum Minimum Mul MulNoNan NotEqual RealDiv SelectV2 SquaredDifference Sub""",
    (lib.TFB_COST_BROADCAST, 0, _COSTLY // 4): "Atan2 FloorDiv FloorMod Pow Xdivy Xlogy",
    (lib.TFB_COST_MATMUL, 0, _MULTIPLICATIONS): "MatMul BatchMatMulV2 BatchMatMulV3",
    (lib.TFB_COST_CONVOLUTION, 0, _MULTIPLICATIONS): "Conv2D",
    (lib.TFB_COST_SHAPE, 0, CHEAP): "Fill StridedSliceGrad",
    (lib.TFB_COST_SHAPE, 0, _COSTLY): """
        RandomStandardNormal RandomUniform StatelessRandomNormalV2 StatelessRandomUniformV2
        StatelessRandomUniformIntV2 StatelessTruncatedNormalV2 RandomUniformInt TruncatedNormal""",
    (lib.TFB_COST_SHAPE, 1, CHEAP): "BroadcastTo",
    (lib.TFB_COST_TILE, 1, CHEAP): "Tile OneHot",
    (lib.TFB_COST_GATHER, 0, CHEAP): "GatherV2",
}
_BY_OP = {name: cost for cost, names in _TABLE.items() for name in names.split()}


def cost_of(op_name: str, attrs: dict[str, Any]) -> tuple[int, int, int]:
    """The last three arguments of tfb_new_plan."""
    kind, argument, limit = _BY_OP.get(op_name, (lib.TFB_COST_UNKNOWN, 0, 0))
    if kind == lib.TFB_COST_MATMUL:
        argument = int(attrs.get("transpose_a") or attrs.get("adj_x") or 0)
    if kind == lib.TFB_COST_CONVOLUTION and attrs.get("padding") == b"EXPLICIT":  # may add any amount of work
        kind = lib.TFB_COST_UNKNOWN
    return kind, argument, limit
