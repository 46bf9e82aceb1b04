"""Ops that treat each element, or the last axes, on their own."""

import itertools
from typing import Any

from tfbind._array._common import joined
from tfbind._values import ops
from tfbind._values.static import rank_of, shape_of
from tfbind._values.tensor import Tensor
from tfbind._vectorize.table import Call, Declined, rule

_UNARY = """
Abs Acos Acosh Angle AsString Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1
BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Bucketize Cast Ceil CheckNumerics CheckNumericsV2
ComplexAbs Conj Cos Cosh Dawsn DecodeBase64 DeepCopy Digamma Elu EncodeBase64 Erf Erfc Erfinv Exp Expint Expm1
FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars Floor FresnelCos FresnelSin Imag Inv Invert IsFinite IsInf
IsNan LeakyRelu Lgamma Log Log1p LogicalNot Ndtri Neg PopulationCount PreventGradient Real Reciprocal
RegexFullMatch RegexReplace Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Snapshot Softplus Softsign
Spence Sqrt Square StaticRegexFullMatch StaticRegexReplace StringLength StringLower StringStrip
StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringToNumber StringUpper Tan Tanh
"""
_BROADCASTING = """
Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan FloorDiv FloorMod Greater GreaterEqual
Igamma IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan
NextAfter Polygamma Pow RandomGammaGrad RealDiv RightShift SelectV2 SquaredDifference Sub TruncateDiv
TruncateMod Xdivy Xlog1py Xlogy Zeta
"""
_OF_ONE_SHAPE = """
ApproximateEqual FakeQuantWithMinMaxArgsGradient InvGrad LeakyReluGrad ReciprocalGrad RsqrtGrad SoftplusGrad
SoftsignGrad SqrtGrad
"""
_MOST_AXES = 5  # that a kernel broadcasts over, once it has merged the neighbours that it treats alike


@rule(_UNARY, 0)
@rule("Identity StopGradient ZerosLike OnesLike", lists=True)
@rule("AddN", stacks=True, lists=True)
@rule(_OF_ONE_SHAPE, stacks=True)
@rule("Softmax LogSoftmax TopKV2 NthElement RGBToHSV HSVToRGB FFT IFFT RFFT IRFFT", 0, ranks=(1, 253))
@rule("FFT2D IFFT2D RFFT2D IRFFT2D", 0, ranks=(2, 253))
@rule("FFT3D IFFT3D RFFT3D IRFFT3D AdjustContrastv2 AdjustHue AdjustSaturation", 0, ranks=(3, 253))
@rule("Cross", stacks=True, ranks=(1, 253))
def unchanged(op: Call, *inputs: Tensor) -> Any:
    """The op as it is, which takes the rows for more of its leading axes."""
    return op.run(*inputs)


@rule("Bitcast")
def _bitcast(op: Call, x: Tensor) -> Any:
    if x.dtype.size < op.attr("type").size and not op.rank():
        raise Declined
    return op.run(x)


@rule("LookupTableFindV2", 1)
def _find(op: Call, table: Tensor, keys: Tensor, default: Tensor) -> Any:
    if default._dims != ():
        raise Declined
    return op.run(table, keys, default)


def widened(op: Call, at: int, rank: Any) -> Tensor:
    """An input that broadcasts against stacked tensors whose rows have `rank` axes."""
    x = op.inputs[at]
    if not op.stacked[at]:
        return x
    missing = rank + 1 - rank_of(x)
    if type(missing) is not int:
        return op.reshaped(x, ops.Fill([missing], 1), op.shape(at))
    return op.reshaped(x, (1,) * missing, op.shape(at)) if missing else x


def check_broadcast(*shapes: Any) -> None:
    """Decline static shapes that are too involved for a kernel to broadcast."""
    columns = itertools.zip_longest(*(dims[::-1] for dims in shapes), fillvalue=1)
    kinds = [[size == 1 for size in column] for column in columns]
    if len(list(itertools.groupby(kind for kind in kinds if not all(kind)))) > _MOST_AXES:
        raise Declined


def aligned(op: Call) -> list[Tensor]:
    """The inputs, such that they broadcast as their rows do."""
    shapes = [x._dims for x in op.inputs]
    if None in shapes:
        ranks = [rank_of(x) - int(is_stacked) for x, is_stacked in zip(op.inputs, op.stacked)]
        return [widened(op, at, ops.Max(ranks, 0)) for at in range(len(ranks))]
    ranks = [len(dims) - is_stacked for dims, is_stacked in zip(shapes, op.stacked)]
    rank = max(ranks)
    inputs = [x if ranks[at] == rank else widened(op, at, rank) for at, x in enumerate(op.inputs)]
    if rank >= _MOST_AXES:
        check_broadcast(*(x._dims for x in inputs))
    return inputs


@rule(_BROADCASTING)
def _broadcasting(op: Call, *_: Tensor) -> Any:
    return op.run(*aligned(op))


@rule("Equal NotEqual")
def _equal(op: Call, *_: Tensor) -> Any:
    x, y = aligned(op)
    result = op.run(x, y)
    if (
        op.attr("incompatible_shape_error")
        or () in (x._dims, y._dims)
        or (result._dims and None not in result._dims[1:] and None not in (*x.shape[1:], *y.shape[1:]))
    ):
        return result
    # Shapes that do not broadcast give one answer for all, which shape inference does not foresee.
    return ops.BroadcastTo(result, joined((op.count,), ops.Shape(result)[1:]))


@rule("ReluGrad Relu6Grad EluGrad SeluGrad TanhGrad SigmoidGrad")
def _slope(op: Call, *inputs: Tensor) -> Any:
    """These multiply a gradient by a slope, which a Jacobian needs to compute only once."""
    at = int(op.plan.type in ("TanhGrad", "SigmoidGrad"))
    if op.stacked[1 - at] or inputs[0].shape[op.stacked[0] :] != inputs[1].shape[op.stacked[1] :]:
        return op.run(op.stack(0), op.stack(1))
    ones = ops.OnesLike(inputs[1 - at])
    return ops.Mul(inputs[at], op.run(inputs[0], ones) if at else op.run(ones, inputs[1]))


@rule("Betainc StringJoin")
def _scalar_or_alike(op: Call, *inputs: Tensor) -> Any:
    ranks = [*map(op.rank, range(len(inputs)))]
    if any(rank not in (0, max(ranks)) for rank in ranks):
        raise Declined
    shape = (op.count, *op.dims(ranks.index(max(ranks))))
    return op.run(*(ops.BroadcastTo(x, shape) if x._dims else x for x in aligned(op)))


@rule("ClipByValue")
def _clip(op: Call, x: Tensor, low: Tensor, high: Tensor) -> Any:
    if op.stacked[1] or op.stacked[2] or low._dims != () or high._dims != ():
        shape = (op.count, *op.dims())
        low, high = (ops.BroadcastTo(bound, shape) for bound in aligned(op)[1:])
    return op.run(op.stack(0), low, high)


@rule("Select")
def _select(op: Call, condition: Tensor, x: Tensor, y: Tensor) -> Any:
    missing = op.rank(1) - op.rank(0)  # a vector chooses along the first axis
    if missing:
        condition = ops.Reshape(condition, joined(shape_of(condition), (1,) * missing))
    return ops.SelectV2(condition, x, y)


@rule("BiasAdd BiasAddV1", ranks=(2, 253))
def _bias_add(op: Call, x: Tensor, bias: Tensor) -> Any:
    first = op.plan.attrs.get("data_format") == b"NCHW"
    if not (first or op.stacked[1]):
        return op.run(x, bias)
    if op.rank(1) != 1 or not bias.shape[-1:].is_compatible_with([x._dims[1 - op.rank() if first else -1]]):
        raise Declined
    ones = (1,) * (op.rank() - 2)
    shape = (1, *op.dims(1), *ones) if first else (1, *ones, *op.dims(1))
    return ops.AddV2(x, op.reshaped(bias, shape) if op.stacked[1] else ops.Reshape(bias, shape))


@rule("OneHot", 0)
def _one_hot(op: Call, *inputs: Tensor) -> Any:
    axis = op.attr("axis")
    return op.run(*inputs, axis=axis + 1) if axis >= 0 else op.run(*inputs)


@rule("Assert")
def _assert(op: Call, condition: Tensor, *data: Tensor) -> Any:
    return op.run(ops.All(ops.Reshape(condition, (-1,)), 0), *data)
