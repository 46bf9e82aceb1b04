"""Mistakes that must raise. `python -m tests.robustness.mistakes` prints what came of each, as JSON."""

import copy
import functools
import itertools
import json
import pickle
import signal
import tempfile

import numpy as np

import tfbind as tf
from tests.fuzzing.runner import in_child
from tfbind._dispatch import opdef

raw, v1 = tf.raw_ops, tf.compat.v1
MISTAKES = {}  # name: (function, names of the exceptions that it may raise, part of the message)
TOO_LARGE = "ResourceExhaustedError InvalidArgumentError MemoryError ValueError"
_names = itertools.count()


def refused(name, function, errors="InvalidArgumentError", saying=""):
    assert name not in MISTAKES
    MISTAKES[name] = function, errors.split(), saying


def in_session(function):
    with tf.Graph().as_default(), v1.Session() as session:
        result = function()
        session.run(v1.global_variables_initializer())
        return session.run(result)


def refused_everywhere(name, function, errors="InvalidArgumentError", saying=""):
    """Eagerly, and in graphs, where what is found while building is a ValueError or TypeError."""
    refused(name, function, errors, saying)
    errors += " ValueError TypeError"
    refused(f"{name}, traced", lambda: tf.function(function, autograph=False)(), errors)
    refused(f"{name}, in a session", lambda: in_session(function), errors)


def nested(depth, inner=1.0):
    return functools.reduce(lambda item, _: [item], range(depth), inner)


def holding_itself(*before):
    items = list(before)
    items.append(items)
    return items


def fed(value, dtype=tf.float32):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(dtype)
        return session.run(tf.rank(x), {x: value})


ROUTES = {
    "constant": tf.constant,
    "convert_to_tensor": tf.convert_to_tensor,
    "Variable": tf.Variable,
    "operator": lambda value: tf.constant(1.0) + value,
    "raw op": lambda value: raw.Neg(x=value),
    "stack": lambda value: tf.stack([value, value]),
    "shape argument": lambda value: tf.reshape(1.0, value),
    "zeros": tf.zeros,
    "make_tensor_proto": tf.make_tensor_proto,
    "feed": fed,
    "function": lambda value: tf.function(lambda x: tf.add(x, 1.0), autograph=False)(value),
}
VALUES = {
    "a list in itself": holding_itself,
    "a list in itself, later": lambda: holding_itself(1.0),
    "a list in itself, after a tensor": lambda: holding_itself(tf.constant(1.0)),
    "nesting of 255": lambda: nested(255),
    "nesting of 100000": lambda: nested(100_000),
    "a tensor nested 255 deep": lambda: nested(255, tf.constant(1.0)),
    "shared sublists": lambda: functools.reduce(lambda item, _: [item] * 10, range(14), 1.0),
    "shared empty sublists": lambda: functools.reduce(lambda item, _: [item] * 10, range(14), []),
    "an integer of 400 digits": lambda: [10**400],
    "a view beyond memory": lambda: np.broadcast_to(np.float32(1), (2**20, 2**20)),
    "a view of strings beyond memory": lambda: np.broadcast_to(np.array("a", object), (2**20, 2**20)),
    "a list of views beyond memory": lambda: [np.broadcast_to(np.float32(1), (2**20, 2**20))] * 2,
    "a range beyond memory": lambda: range(2**40),
}
for (route, call), (kind, make) in itertools.product(ROUTES.items(), VALUES.items()):
    if route == "function" and kind.startswith("shared"):  # a structure of arguments, and not one value
        continue
    errors = TOO_LARGE + " TypeError RecursionError OverflowError"
    refused(f"{kind}: {route}", lambda call=call, make=make: call(make()), errors)

SHAPED = {
    "zeros": tf.zeros,
    "ones": tf.ones,
    "zeros of strings": lambda shape: tf.zeros(shape, tf.string),
    "fill": lambda shape: tf.fill(shape, 1.0),
    "constant": lambda shape: tf.constant(1.0, shape=shape),
    "constant of strings": lambda shape: tf.constant("a", shape=shape),
    "tile": lambda shape: tf.tile(tf.ones([1] * min(len(shape), 254)), shape),
    "broadcast_to": lambda shape: tf.broadcast_to(1.0, shape),
    "scatter_nd": lambda shape: tf.scatter_nd([[0] * len(shape)], [1.0], shape),
    "sparse.to_dense": lambda shape: tf.sparse.to_dense(tf.SparseTensor([[0] * len(shape)], [1.0], shape)),
    "random.normal": tf.random.normal,
    "random.uniform": tf.random.uniform,
    "random.uniform of ints": lambda shape: tf.random.uniform(shape, 0, 9, tf.int32),
    "random.truncated_normal": tf.random.truncated_normal,
    "random.gamma": lambda shape: tf.random.gamma(shape, [1.0, 2.0]),
    "random.poisson": lambda shape: tf.random.poisson(shape, [1.0, 2.0]),
    "random.stateless_normal": lambda shape: tf.random.stateless_normal(shape, [1, 2]),
    "raw Empty": lambda shape: raw.Empty(shape=shape, dtype=tf.float32, init=True),
    "make_tensor_proto": lambda shape: tf.make_ndarray(tf.make_tensor_proto(1.0, shape=shape)),
}
SHAPES = {
    "negative": [2, -3],
    "beyond memory": [2**20] * 2,
    "beyond int64": [2**30] * 3,
    "of rank 255": [1] * 255,
}
SHAPES |= {"beyond int32": [2**40], "of nearly 2**64 bytes": [2**62 - 1]}
for (route, call), (kind, shape) in itertools.product(SHAPED.items(), SHAPES.items()):
    refused_everywhere(
        f"{route}: a shape {kind}",
        lambda call=call, shape=shape: call(shape),
        TOO_LARGE + " OverflowError UnimplementedError",
    )

SIZED = {
    "range": lambda n: tf.range(n),
    "float range": lambda n: tf.range(0.0, float(n)),
    "linspace": lambda n: tf.linspace(0.0, 1.0, n),
    "eye": tf.eye,
    "one_hot": lambda n: tf.one_hot([0, 1, 2], n),
    "repeat": lambda n: tf.repeat([1.0, 2.0], n),
    "pad": lambda n: tf.pad([1.0], [[n, n]]),
    "sequence_mask": lambda n: tf.sequence_mask([1, 2, 3], n),
    "TensorArray": lambda n: tf.TensorArray(tf.float32, n, element_shape=[2]).stack(),
    "TensorArray.write": lambda n: tf.TensorArray(tf.float32, 0, dynamic_size=True).write(n - 1, 1.0).stack(),
    "segment_sum": lambda n: tf.math.segment_sum([[1.0, 2.0]], [n - 1]),
    "unsorted_segment_sum": lambda n: tf.math.unsorted_segment_sum([[1.0, 2.0]], [0], n),
    "bincount": lambda n: tf.math.bincount([1], minlength=n),
    "random.categorical": lambda n: tf.random.categorical([[1.0, 2.0]], n),
    "image.resize": lambda n: tf.image.resize(tf.ones((1, 2, 2, 1)), [n, n]),
}
for (route, call), size in itertools.product(SIZED.items(), [2**31 - 1, 2**62, 2**70]):
    errors = TOO_LARGE + " TypeError OverflowError"
    refused_everywhere(f"{route} of {size}", lambda call=call, size=size: call(size), errors)

for name, call in {
    "AddN": lambda: raw.AddN(inputs=[]),
    "ConcatV2": lambda: raw.ConcatV2(values=[], axis=0),
    "Pack": lambda: raw.Pack(values=[]),
    "add_n": lambda: tf.add_n([]),
    "concat": lambda: tf.concat([], 0),
    "v1.accumulate_n": lambda: v1.accumulate_n([]),
    "v1.sparse_concat": lambda: v1.sparse_concat(0, []),
    "ShapeN": lambda: raw.ShapeN(input=[]),
    "Merge": lambda: raw.Merge(inputs=[]),
    "dynamic_stitch": lambda: tf.dynamic_stitch([], []),
}.items():
    refused_everywhere(f"{name} of no tensors", call, "InvalidArgumentError ValueError")
refused_everywhere("None as an input", lambda: raw.Neg(x=None), "ValueError")
refused_everywhere("an axis out of range", lambda: tf.ones(2).shape[1], "IndexError")
for name, call in {
    "expand_dims": lambda x: tf.expand_dims(x, 0),
    "a new axis": lambda x: x[None],
    "stack": lambda x: tf.stack([x]),
    "one_hot": lambda x: tf.one_hot(x, 1),
}.items():
    refused_everywhere(f"{name} at rank 254", lambda call=call: call(tf.ones([1] * 254, tf.int32)))
refused_everywhere("a range of nearly 2**64 bytes", lambda: tf.range(3, 2**62, 2), "ResourceExhaustedError")
refused_everywhere("Abort", raw.Abort, saying="end the process")


def shared_handle(dtype, name):
    return raw.VarHandleOp(dtype=dtype, shape=[2], shared_name=name)


def renamed():
    name = f"shared{next(_names)}"
    filled = raw.AssignVariableOp(resource=shared_handle(tf.float32, name), value=[1.0, 2.0])
    return shared_handle(tf.float64, name), filled


def filled_with_another_dtype():
    handle = shared_handle(tf.float64, f"shared{next(_names)}")
    return handle, raw.AssignVariableOp(resource=handle, value=[1.0, 2.0])


def variable():
    with tf.init_scope():
        return tf.Variable([1.0, 2.0]).handle


def through_cond():
    handle = variable()
    return tf.cond(tf.random.uniform(()) < 2, lambda: handle, lambda: handle), None


def through_while():
    return tf.while_loop(lambda at, _: at < 1, lambda at, x: (at + 1, x), (0, variable()))[1], None


HANDLES = {
    "cond": through_cond,
    "while_loop": through_while,
    "a variable": lambda: (variable(), None),
    "Identity": lambda: (raw.Identity(input=variable()), None),
    "IdentityN": lambda: (raw.IdentityN(input=[variable()])[0], None),
    "Reshape": lambda: (raw.Reshape(tensor=raw.Reshape(tensor=variable(), shape=[1]), shape=()), None),
    "a function": lambda: (
        tf.function(lambda x: raw.IdentityN(input=[x])[0], autograph=False)(variable()),
        None,
    ),
    "a shared name": renamed,
    "an assignment": filled_with_another_dtype,
}
_ONE, _TWO = np.float64(1), np.ones(2)
UPDATES = {
    "descent": lambda handle: raw.ResourceApplyGradientDescent(var=handle, alpha=_ONE, delta=_TWO),
    "sparse Adagrad": lambda handle: raw.ResourceSparseApplyAdagrad(
        var=handle, accum=handle, lr=_ONE, grad=_TWO, indices=[0, 1]
    ),
    "slice": lambda handle: raw.ResourceStridedSliceAssign(
        ref=handle, begin=[0], end=[2], strides=[1], value=_TWO
    ),
    "scatter_nd": lambda handle: raw.ResourceScatterNdAdd(ref=handle, indices=[[0], [1]], updates=_TWO),
    "gather_nd": lambda handle: raw.ResourceGatherNd(resource=handle, indices=[[0]], dtype=tf.float64),
}


def update(make, apply):
    handle, first = make()
    with tf.control_dependencies([first] if first else []):
        return apply(handle)


for (source, make), (kind, apply) in itertools.product(HANDLES.items(), UPDATES.items()):
    refused_everywhere(f"float64 {kind} through {source}", functools.partial(update, make, apply))


def passed(apply, first):
    """Call a function that was traced for the handle `first`, or for any, with a float32 variable's."""
    function = tf.function(apply, autograph=False).get_concrete_function(first())
    return function(variable())


def in_branch(apply):
    handle = variable()
    return tf.cond(tf.random.uniform(()) < 2, lambda: [apply(handle), 1][1], lambda: 0)


def in_loop(apply):
    return tf.while_loop(lambda at, _: at < 1, lambda at, x: [apply(x), (at + 1, x)][1], (0, variable()))[0]


def float64_variable():
    return tf.Variable(_TWO)


_WRONG = "InvalidArgumentError ValueError TypeError"
for kind, apply in UPDATES.items():
    for first, make in {
        "any handle": lambda: tf.TensorSpec((), tf.resource),
        "a float64 handle": lambda: float64_variable().handle,
    }.items():
        refused(f"float64 {kind}, traced for {first}", functools.partial(passed, apply, make), _WRONG)
    refused(
        f"float64 {kind}, traced for a float64 variable",
        lambda apply=apply: tf.function(lambda v: apply(v.handle)).get_concrete_function(float64_variable())(
            tf.Variable([1.0, 2.0])
        ),
        _WRONG,
    )
    if kind != "gather_nd":  # whose result nothing uses
        for place in (in_branch, in_loop):
            refused_everywhere(f"float64 {kind} {place.__name__}", functools.partial(place, apply))


def with_float64(name):
    """A ResourceApply op with a float32 variable for each handle, and float64 for the rest."""
    special = {"grad": _TWO, "delta": _TWO, "indices": [0, 1], "global_step": np.int64(1)}
    inputs = opdef.get(name).inputs
    return getattr(raw, name)(
        **{x.name: variable() if x.dtype is tf.resource else special.get(x.name, _ONE) for x in inputs}
    )


for name in dir(raw):
    if name.startswith(("ResourceApply", "ResourceSparseApply")):
        refused(f"float64 {name}", functools.partial(with_float64, name), saying="is a float32 variable")


def step(optimizer, first, second):
    optimizer.apply_gradients([(tf.ones(2), first)])
    optimizer.apply_gradients([second])


for name in "SGD Adam Adamax RMSprop Adagrad Adadelta Ftrl".split():
    for kind, gradient in {"a longer": np.ones(3, np.float32), "an empty": np.ones(0, np.float32)}.items():
        refused(
            f"{name} with {kind} gradient",
            lambda name=name, gradient=gradient: step(
                getattr(tf.optimizers, name)(), v := tf.Variable([1.0, 2.0]), (tf.constant(gradient), v)
            ),
            "InvalidArgumentError ValueError TypeError",
        )


def placed(name):
    with tf.device(name):
        return tf.ones(2) + 1


def placed_in_graph(name):
    return in_session(lambda: placed(name))


for kind, text in {"NUL": "a\0b", "a lone surrogate": "a\udc80"}.items():
    errors = "ValueError UnicodeEncodeError"
    refused(f"a device with {kind}", lambda text=text: placed(f"/job:localhost{text[1:]}"), errors)
    refused(
        f"a graph's device with {kind}",
        lambda text=text: placed_in_graph(f"/job:localhost{text[1:]}"),
        errors,
    )
    refused(f"a node named with {kind}", lambda text=text: in_session(lambda: tf.ones(1, name=text)), errors)
    refused(f"an op named with {kind}", lambda text=text: getattr(raw, "Neg" + text[1:]), "AttributeError")
    refused(
        f"a fetch with {kind}",
        lambda text=text: in_session(lambda: [tf.ones(1, name="a"), text + ":0"]),
        errors,
    )
refused("a string with a lone surrogate", lambda: tf.constant(["\udc80"]), "UnicodeEncodeError")
refused("an attr with a lone surrogate", lambda: tf.strings.join(["a", "b"], "\udc80"), "ValueError")
refused("a long device name", lambda: placed("/job:" + "a" * 300), "ValueError", "too long")
refused("a huge device index", lambda: placed(f"CPU:{10**300}"), "ValueError", "too long")

BY_HAND = {
    "numpy": lambda x: x.numpy(),
    "shape": lambda x: x.shape,
    "device": lambda x: x.device,
    "an op": lambda x: x + x,
    "a list op": lambda x: tf.stack([x, x]),
    "Variable": tf.Variable,
    "pickle": lambda x: pickle.dumps(x) and x.dtype,
    "copy": lambda x: -copy.copy(x),
    "DLPack": np.from_dlpack,
    "a graph": lambda x: in_session(lambda: -x),
}
for kind, use in BY_HAND.items():
    refused(
        f"{kind} of Tensor()",
        lambda use=use: use(tf.Tensor()),
        "TypeError AttributeError NotImplementedError",
    )
    refused(
        f"{kind} of EagerTensor()", lambda use=use: use(type(tf.constant(1))()), "TypeError AttributeError"
    )
refused("a handle as an array", lambda: np.asarray(variable()))
refused("a string through DLPack", lambda: np.from_dlpack(tf.constant(["a"])), "BufferError")


_IMAGE, _BOX = np.ones((1, 2, 2, 1), np.float32), [[0.0, 0.0, 1.0, 1.0]]
_DATA = tf.data.Dataset
_SPARSE = {"indices": [np.zeros((1, 2), np.int64)], "values": [["a"]], "dense_inputs": [], "sep": ""}


def saved(name, tensor, part=""):
    with tempfile.TemporaryDirectory() as folder:
        return raw.SaveV2(
            prefix=f"{folder}/c", tensor_names=[name], shape_and_slices=[part], tensors=[tensor]
        )


# One call for each fault that a kernel is known to have, beside what the fuzzed tests try.
for name, call in {
    "GatherV2": lambda: tf.gather([1.0], 0, axis=-(2**63)),
    "ResourceGather": lambda: raw.ResourceGather(
        resource=variable(), indices=[0], dtype="float32", batch_dims=1
    ),
    "SplitV": lambda: raw.SplitV(value=[1.0, 2.0], size_splits=[[1, 1]], axis=0, num_split=2),
    "GatherV2, batches": lambda: tf.gather([[1.0]], [[0]], batch_dims=300),
    "UnsortedSegmentJoin": lambda: tf.strings.unsorted_segment_join([["a", "b"]], [0], 2**62),
    "DynamicStitch": lambda: raw.DynamicStitch(indices=[], data=[[1.0]]),
    "MatrixLogarithm": lambda: raw.MatrixLogarithm(input=np.zeros((2, 2), complex)),
    "RFFT": lambda: raw.RFFT(input=[1.0, 2.0], fft_length=[0]),
    "IRFFT2D": lambda: raw.IRFFT2D(input=np.ones((2, 2), np.complex64), fft_length=[1, 0]),
    "SparseTensorDenseMatMul": lambda: raw.SparseTensorDenseMatMul(
        a_indices=[[0, 0]], a_values=[1.0], a_shape=[-2, 1], b=[[1.0]]
    ),
    "AddManySparseToTensorsMap": lambda: raw.AddManySparseToTensorsMap(
        sparse_indices=[[0, 1]], sparse_values=[1.0], sparse_shape=[2**40, 3]
    ),
    "SparseMatrixSparseCholesky, empty": lambda: raw.SparseMatrixSparseCholesky(
        input=raw.DenseToCSRSparseMatrix(dense_input=tf.zeros([0, 0]), indices=tf.zeros([0, 2], tf.int64)),
        permutation=tf.zeros([0], tf.int32),
        type=tf.float32,
    ),
    "SpaceToBatchND, empty": lambda: tf.space_to_batch(tf.zeros([1, 0, 1]), np.array([2**62]), [[0, 0]]),
    "SpaceToBatchND, padded": lambda: tf.space_to_batch(tf.zeros([1, 2, 0]), [2], np.array([[0, 2**40]])),
    "Conv2DBackpropInput, vector": lambda: raw.Conv2DBackpropInput(
        input_sizes=[2, 1], filter=[1.0], out_backprop=tf.ones([2, 1, 4, 3]), strides=[1] * 4, padding="SAME"
    ),
    "ParseSingleSequenceExample, no name": lambda: raw.ParseSingleSequenceExample(
        serialized=b"",
        feature_list_dense_missing_assumed_empty=tf.zeros([0], tf.string),
        context_sparse_keys=[],
        context_dense_keys=[],
        feature_list_sparse_keys=[],
        feature_list_dense_keys=[],
        context_dense_defaults=[],
        debug_name=tf.zeros([0], tf.string),
    ),
    "ImageProjectiveTransformV2": lambda: raw.ImageProjectiveTransformV2(
        images=tf.ones([1, 2, 2, 1]), transforms=tf.ones([1, 8]), output_shape=[2, 2], interpolation="linear"
    ),
    "binomial of NaN": lambda: tf.random.stateless_binomial([2], [1, 2], 10.0, np.nan),
    "LookupTableImportV2, empty keys": lambda: raw.LookupTableImportV2(
        table_handle=raw.AnonymousMutableDenseHashTable(empty_key=-1, deleted_key=-2, value_dtype=tf.float32),
        keys=tf.zeros([4, 0], tf.int32),
        values=tf.ones([4, 1]),
    ),
    "SpaceToBatch, empty": lambda: raw.SpaceToBatch(
        input=tf.zeros([1, 0, 0, 1]), paddings=[[0, 0], [0, 0]], block_size=2**30
    ),
    "SparseCrossV2, negative": lambda: raw.SparseCrossV2(shapes=[[-2, 1]], **_SPARSE),
    "SparseCrossV2, huge": lambda: raw.SparseCrossV2(shapes=[[2**62, 1]], **_SPARSE),
    "SparseCrossV2, vector": lambda: raw.SparseCrossV2(
        indices=[], values=[], shapes=[], dense_inputs=[["a"]], sep=""
    ),
    "SparseCrossHashed": lambda: raw.SparseCrossHashed(
        indices=[],
        values=[],
        shapes=[],
        dense_inputs=[[["a"]]],
        num_buckets=2,
        strong_hash=[True, True],
        salt=[1, 2],
    ),
    "RaggedTensorToVariantGradient, huge rows": lambda: raw.RaggedTensorToVariantGradient(
        encoded_ragged_grad=tf.TensorArray(tf.float32, 1).flow,
        row_splits=np.int64([0, 2**40]),
        dense_values_shape=[1, 1],
        Tvalues=tf.float32,
    ),
    "AdjustHue": lambda: raw.AdjustHue(images=np.ones((1, 1, 3), np.float32), delta=1e30),
    "CropAndResizeGradImage": lambda: raw.CropAndResizeGradImage(
        grads=_IMAGE, boxes=[[np.nan] * 4], box_ind=[0], image_size=[1, 2, 2, 1], T="float32"
    ),
    "NonMaxSuppressionV4": lambda: raw.NonMaxSuppressionV4(
        boxes=_BOX,
        scores=[1.0],
        max_output_size=2**31 - 1,
        iou_threshold=0.5,
        score_threshold=0.0,
        pad_to_max_output_size=True,
    ),
    "RandomPoissonV2": lambda: tf.random.poisson([1], np.nan),
    "StatelessRandomBinomial": lambda: tf.random.stateless_binomial([1], [1, 2], np.nan, 0.5),
    "AvgPoolGrad": lambda: raw.AvgPoolGrad(
        orig_input_shape=[1, 2, 2, 9], grad=_IMAGE, ksize=[1] * 4, strides=[1] * 4, padding="VALID"
    ),
    "MaxPoolGrad": lambda: raw.MaxPoolGrad(
        orig_input=tf.ones([2, 1, 5, 2]),
        orig_output=tf.ones([2, 1, 3, 2]),
        grad=tf.ones([2, 1, 3, 2]),
        ksize=[1, -100, 2, 1],
        strides=[1, 1, 2, 1],
        padding="SAME",
    ),
    "MaxPool3D": lambda: tf.nn.max_pool(_IMAGE[None], 2**31 - 1, 7, "SAME"),
    "CropAndResize": lambda: tf.image.crop_and_resize(_IMAGE[..., :0], _BOX, [0], [2**31 - 1] * 2),
    "Conv2DBackpropInput": lambda: tf.nn.conv2d_transpose(_IMAGE, _IMAGE[:, :1, :1], [1, 2, 2, -1], 0),
    "SegmentMean": lambda: tf.math.segment_mean(tf.ones(256, tf.uint8), [0] * 256),
    "SparseDenseCwiseDiv": lambda: raw.SparseDenseCwiseDiv(
        sp_indices=[[0, 1]], sp_values=[-(2**31)], sp_shape=[1, 2], dense=[-1]
    ),
    "SparseTensorDenseMatMul, huge": lambda: raw.SparseTensorDenseMatMul(
        a_indices=[[0, 0]], a_values=[1.0], a_shape=[2**63 - 1, 1], b=[[1.0, 1.0]]
    ),
    "SaveV2, no name": lambda: saved("", 1.0),
    "SaveV2, a handle": lambda: saved("a", variable()),
    "SaveV2, a slice": lambda: saved("a", [1.0], "-2 0,1"),
    "SplitV, wrapping": lambda: tf.split(tf.ones([2, 0]), [2**63 - 1, -1, 2], -1),
    "LRNGrad": lambda: raw.LRNGrad(input_grads=_IMAGE, input_image=_IMAGE, output_image=_IMAGE[..., 0]),
    "TensorListSplit": lambda: raw.TensorListSplit(tensor=_BOX, element_shape=-1, lengths=[1, 2**63 - 1]),
    "RequantizePerChannel": lambda: raw.RequantizePerChannel(
        input=tf.bitcast(tf.ones([1] * 4, tf.int32), tf.qint32),
        input_min=[0.0],
        input_max=[1.0],
        requested_output_min=0.0,
        requested_output_max=[],
    ),
    "SparseSegmentMeanGradV2": lambda: raw.SparseSegmentMeanGradV2(
        grad=np.ones((2**31 - 1, 0)), indices=[0], segment_ids=[2**31 - 2], dense_output_dim0=1
    ),
    "Fill": lambda: tf.zeros([2**40, 2**40, 0]),
    "QueueEnqueueManyV2": lambda: raw.QueueEnqueueManyV2(
        handle=raw.RandomShuffleQueueV2(component_types=[tf.float32]), components=[1.0]
    ),
    "LookupTableExportV2": lambda: raw.LookupTableExportV2(
        table_handle=raw.MutableHashTableV2(key_dtype=tf.int64, value_dtype=tf.float32),
        Tkeys=tf.int64,
        Tvalues=tf.int32,
    ),
    "InitializeTableFromTextFileV2": lambda: tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(__file__, tf.string, -2, tf.int64, -1, 2**40), 0
    ),
    "RaggedCross": lambda: raw.RaggedCross(
        **dict.fromkeys(("sparse_indices", "sparse_values", "sparse_shape", "dense_inputs"), ()),
        ragged_values=[["a"]],
        ragged_row_splits=[np.int32([0, 1])],
        input_order="R",
        hashed_output=False,
        num_buckets=0,
        hash_key=0,
        out_values_type=tf.string,
        out_row_splits_type=tf.int64,
    ),
    "RaggedTensorToVariantGradient": lambda: raw.RaggedTensorToVariantGradient(
        encoded_ragged_grad=tf.TensorArray(tf.float32, 1).flow,
        row_splits=[0, 1],
        dense_values_shape=[1, 2],
        Tvalues=tf.string,
    ),
    "ParallelInterleaveDatasetV4": lambda: _DATA.range(2).interleave(_DATA.range, 10**6, 1, 2),
    "TensorListResize": lambda: raw.TensorListResize(
        input_handle=tf.TensorArray(tf.float32, 1).flow, size=2**31 - 1
    ),
}.items():
    refused_everywhere(name, call, "InvalidArgumentError ResourceExhaustedError")


def matrix(*shape):
    return raw.DenseToCSRSparseMatrix(dense_input=tf.ones(shape), indices=tf.where(tf.ones(shape)))


def with_threads(count):
    options = tf.data.Options()
    options.threading.private_threadpool_size = count
    return list(_DATA.range(2).with_options(options))


for name, (call, cause) in {
    "a sparse matrix without rows": (lambda: raw.SparseMatrixMatMul(a=matrix(0, 1), b=[[1.0]]), "rows"),
    "sparse matrices of two ranks": (
        lambda: raw.SparseMatrixSparseMatMul(a=matrix(1, 1, 1), b=matrix(1, 1), type=tf.float32),
        "one rank",
    ),
    "a pool of too many threads": (lambda: with_threads(2**31 - 1), "private_threadpool_size"),
    "a buffer beyond the cap": (lambda: list(tf.data.TextLineDataset(__file__, "", 2**31)), "buffer_size"),
    "a bucket beyond memory": (
        lambda: list(_DATA.from_tensors([1]).bucket_by_sequence_length(tf.size, [3], [2**62, 1])),
        "bucket_batch_sizes",
    ),
    "a session of too many threads": (
        lambda: v1.Session(config=v1.ConfigProto(inter_op_parallelism_threads=2**30)),
        "inter_op",
    ),
    "a session with too large a pool": (
        lambda: v1.Session(config=v1.ConfigProto(session_inter_op_thread_pool=[{"num_threads": 2**30}])),
        "thread_pool",
    ),
    "a session of too many devices": (
        lambda: v1.Session(config=v1.ConfigProto(device_count={"CPU": 2**30})),
        "device_count",
    ),
    "a gather with another batch": (
        lambda: raw.ResourceGather(
            resource=tf.Variable(tf.ones([2] * 4)).handle, indices=[1] * 5, dtype=tf.float32, batch_dims=1
        ),
        "batch axes",
    ),
    "a size to infer that overflows": (
        lambda: tf.reshape(tf.reshape((), np.int64([0, 2**62, 2])), [0, -1]),
        "int64",
    ),
}.items():
    refused(name, call, TOO_LARGE, cause)


_WRAPPING = 2**62 - 1  # so many float32s have 2**64 - 4 bytes
for name, call in {
    "scatter_nd": lambda size: tf.scatter_nd(np.int64([[5]]), [1.0], [size]),
    "pad": lambda size: tf.pad([1.0], [[0, size - 1]]),
    "segment_sum": lambda size: tf.math.segment_sum([1.0], [size - 1]),
    "unsorted_segment_sum": lambda size: tf.math.unsorted_segment_sum([1.0], [0], size),
    "StatelessRandomNormal": lambda size: raw.StatelessRandomNormal(shape=[size], seed=[1, 2]),
}.items():
    refused(
        f"{name} of a size that wraps around",
        lambda call=call: call(tf.constant(_WRAPPING, tf.int64)),
        TOO_LARGE,
    )
    refused(
        f"{name} of a passed size that wraps around",
        lambda call=call: passed_to(call, np.int64(_WRAPPING)),
        TOO_LARGE,
    )


def summarized(step):
    with tempfile.TemporaryDirectory() as folder:
        with tf.init_scope():
            writer = tf.summary.create_file_writer(folder)
        with writer.as_default():
            return tf.summary.scalar("a", 1.0, step)


def _jpeg():
    return tf.io.encode_jpeg(np.ones((8, 8, 1), np.uint8))


def ctc(logits, indices):
    return raw.CTCLoss(inputs=logits, labels_indices=indices, labels_values=[0, 0], sequence_length=[2, 2])


def scattered(rows):
    items = raw.TensorListReserve(element_shape=[2], num_elements=2, element_dtype=tf.float32)
    items = raw.TensorListScatterIntoExistingList(input_handle=items, tensor=rows, indices=[1])
    return raw.TensorListStack(input_handle=items, element_shape=[2], element_dtype=tf.float32)


def added(updates):
    return raw.ResourceScatterAdd(resource=rows_of_two(), indices=[0], updates=updates)


def rows_of_two():
    with tf.init_scope():
        return tf.Variable(np.ones((2, 2), np.float32)).handle


def divided(updates):
    return v1.scatter_div(v1.Variable([-(2**31)], use_resource=False), [0], updates)


def fed_to(call, value):
    with tf.Graph().as_default(), v1.Session() as session:
        place = v1.placeholder(value.dtype)
        result = call(place)
        session.run(v1.global_variables_initializer())
        return session.run(result, {place: value})


def passed_to(call, value):
    return tf.function(call, [tf.TensorSpec(None, value.dtype)], autograph=False)(value)


# A call, and a bad value of which a graph knows nothing until it runs.
LATE = {
    "a turn of hue": (
        lambda x: raw.AdjustHue(images=np.ones((1, 1, 3), np.float32), delta=x),
        np.float32(1e30),
    ),
    "no classes": (lambda x: ctc(x, [[0, 0], [1, 0]]), np.ones((2, 2, 0), np.float32)),
    "a label's place": (lambda x: ctc(np.ones((2, 2, 3), np.float32), x), np.array([[0, 0], [1, 2**62]])),
    "a crop": (lambda x: tf.io.decode_and_crop_jpeg(_jpeg(), x), np.int32([2**31 - 1, 0, 1, 1])),
    "an index": (
        lambda x: raw.TensorListGetItem(
            input_handle=raw.TensorListFromTensor(tensor=[1.0], element_shape=-1),
            index=x,
            element_shape=-1,
            element_dtype=tf.float32,
        ),
        np.int32([]),
    ),
    "a rank": (
        lambda x: raw.QuantizedInstanceNorm(x=tf.bitcast(x, tf.quint8), x_min=0, x_max=1),
        np.uint8([1]),
    ),
    "a rank, too low": (
        lambda x: raw.QueueEnqueueManyV2(
            handle=raw.RandomShuffleQueueV2(component_types=[tf.float32]), components=[x]
        ),
        np.float32(1),
    ),
    "a rank of boxes": (
        lambda x: tf.image.combined_non_max_suppression(x, np.ones((1, 1, 1), np.float32), 1, 1),
        np.ones(4, np.float32),
    ),
    "a rate": (lambda x: tf.random.poisson([1], x), np.float32("nan")),
    "a stateless rate": (lambda x: tf.random.stateless_poisson([1], [1, 2], x), np.float32("nan")),
    "a count of trials": (lambda x: tf.random.stateless_binomial([1], [1, 2], x, 0.5), np.float32("nan")),
    "an axis": (lambda x: raw.GatherV2(params=[1.0], indices=0, axis=x), np.int64(-(2**63))),
    "a list's rows": (scattered, np.ones((1, 99), np.float32)),
    "a variable's rows": (added, np.ones((1, 0), np.float32)),
    "parallel batches": (
        lambda x: _DATA.range(2).batch(2, num_parallel_calls=x).get_single_element(),
        np.int64(0),
    ),
}
for name, (call, value) in LATE.items():
    refused(name, functools.partial(call, value))
    for route in (passed_to, fed_to):
        refused(f"{name}, {route.__name__} a graph", functools.partial(route, call, value))
for name, make in {
    "shuffle": lambda x: _DATA.range(1).shuffle(x),
    "padded_batch": lambda x: _DATA.range(1).padded_batch(x),
    "batch": lambda x: _DATA.range(1).batch(x, True),
}.items():
    refused(
        f"a passed size for {name}",
        functools.partial(passed_to, lambda x, make=make: make(x).get_single_element(), np.int64(2**62)),
        saying="_size`",
    )
refused(
    "too many boxes, for any batch",
    lambda: passed_to(
        lambda x: tf.image.combined_non_max_suppression(x, x[..., 0], 1, 2**31 - 1), np.float32([[_BOX]])
    ),
    "ResourceExhaustedError",
)
for sizes in ([1, -5], [0], []):
    refused(
        f"passed sizes {sizes} for rebatch",
        functools.partial(
            passed_to, lambda x: next(iter(_DATA.range(4).batch(2).rebatch(x))), np.int64(sizes)
        ),
        saying="`batch_sizes`",
    )
refused("a step that is no scalar", lambda: summarized([1, 2]), saying="`step`")
refused("a step that is no scalar, passed", lambda: passed_to(summarized, np.arange(2)), saying="`step`")
refused("a reference overflowing", lambda: fed_to(divided, np.int32([-1])), saying="divided by -1")
refused(
    "a variable overflowing",
    lambda: tf.Variable([-(2**31)]).scatter_div(tf.IndexedSlices([-1], [0])),
    saying="divided by -1",
)
refused("a reference divided by 0", lambda: fed_to(divided, np.int32([0])), saying="divided by 0")


def _outcome(function):
    signal.setitimer(signal.ITIMER_PROF, 2)
    signal.setitimer(signal.ITIMER_REAL, 10)
    try:
        function()
        result = ["nothing", ""]
    except Exception as error:
        result = [type(error).__name__, str(error)[:400]]
    assert (tf.constant([[2.0]]) @ tf.Variable([[3.0]])).numpy() == 6
    return result


def outcomes():
    """By mistake, the type and message of its exception, or else how the process ended."""
    found = {}
    while left := [name for name in MISTAKES if name not in found]:
        with tempfile.TemporaryFile("w+") as results, tempfile.TemporaryFile() as log:

            def work(left=left, results=results):
                for name in left:
                    print(json.dumps(_outcome(MISTAKES[name][0])), file=results, flush=True)

            code = in_child(work, log)
            results.seek(0)
            log.seek(0)
            lines = [
                *map(json.loads, results),
                [f"exit status {code}", log.read().decode(errors="replace")[-400:]],
            ]
            found.update(zip(left, lines))
    return found


if __name__ == "__main__":
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(2)
    print(json.dumps(outcomes()))
