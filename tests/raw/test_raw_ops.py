import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_matches, assert_same, error_name
from tfbind import _raw
from tfbind._native import library
from tfbind.autodiff._registry import RULES

ROOT = Path(__file__).parents[2]
NAMES = [name for name in dir(tensorflow.raw_ops) if not name.startswith("_")]
X = np.arange(6, dtype="float32").reshape(2, 3)


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [
        (p.name, p.kind, repr(p.default) if re.search("tf\\.|dtype:", repr(p.default)) else p.default)
        for p in found
    ]


def test_every_op_has_tensorflows_signature():
    assert len(NAMES) > 1400
    assert set(NAMES) <= set(dir(tfbind.raw_ops))
    for name in NAMES:
        assert parameters(getattr(tfbind.raw_ops, name)) == parameters(getattr(tensorflow.raw_ops, name)), (
            name
        )


def test_the_stub_is_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/generate_raw_ops_stub.py", tmp_path / "stub"], check=True)
    assert (tmp_path / "stub").read_text() == (ROOT / "tfbind/raw_ops.pyi").read_text()


def parsed(tf):
    return tf.raw_ops.ParseSingleExample(
        serialized=b"",
        dense_defaults=[tf.constant([1.0, 2.0]), tf.constant(3, tf.int64)],
        num_sparse=1,
        sparse_keys=["s"],
        dense_keys=["a", b"b"],
        sparse_types=[tf.string],
        dense_shapes=[[2], tf.TensorShape([])],
    )


def called(tf):
    double = tf.function(lambda x: x * 2).get_concrete_function(tf.TensorSpec([2, 3]))
    return tf.raw_ops.PartitionedCall(args=[X], Tout=[tf.float32], f=double)


CALLS = {
    "string": lambda tf: tf.raw_ops.MirrorPad(input=X, paddings=[[1, 1], [0, 2]], mode="REFLECT"),
    "int, and a list input": lambda tf: tf.raw_ops.Pack(values=[X, X + 1], axis=-1),
    "float": lambda tf: tf.raw_ops.LeakyRelu(features=-X, alpha=0.5),
    "bool": lambda tf: tf.raw_ops.Sum(input=X, axis=1, keep_dims=True),
    "None for a default": lambda tf: tf.raw_ops.Sum(input=X, axis=1, keep_dims=None, name=None),
    "type": lambda tf: tf.raw_ops.Cast(x=X, DstT=tf.int8),
    "shape": lambda tf: tf.raw_ops.EnsureShape(input=X, shape=[None, 3]),
    "func": called,
    "list(int), renamed": lambda tf: tf.raw_ops.Squeeze(input=X[None, :, None], axis=[0]),
    "list(float)": lambda tf: tf.raw_ops.Bucketize(input=X, boundaries=[0.5, 3]),
    "list(string), list(type), list(shape)": parsed,
    "list output": lambda tf: tf.raw_ops.Split(axis=1, value=X, num_split=3),
    "list of one": lambda tf: tf.raw_ops.Unpack(value=X[:1], num=1),
    "lists of mixed types": lambda tf: tf.raw_ops.IdentityN(input=[X, 1, "a"]),
    "named outputs": lambda tf: tf.raw_ops.TopKV2(input=X, k=2),
    "no output": lambda tf: tf.raw_ops.NoOp(),
    "renamed inputs": lambda tf: tf.raw_ops.Select(condition=X > 2, x=X, y=-X),
    "a variable": lambda tf: tf.raw_ops.Neg(x=tf.Variable(X)),
}
MISTAKES = {
    "positional": lambda tf: tf.raw_ops.Neg(X),
    "missing input": lambda tf: tf.raw_ops.AddV2(x=X),
    "missing attr": lambda tf: tf.raw_ops.Cast(x=X),
    "unknown keyword": lambda tf: tf.raw_ops.Neg(x=X, y=X),
    "inferred attr": lambda tf: tf.raw_ops.Neg(x=X, T=tf.float32),
    "name before renaming": lambda tf: tf.raw_ops.Squeeze(input=X, squeeze_dims=[]),
    "attr of another type": lambda tf: tf.raw_ops.Sum(input=X, axis=0, keep_dims="yes"),
    "reference": lambda tf: tf.raw_ops.VariableV2(shape=[], dtype=tf.float32),
    "kernel": lambda tf: tf.raw_ops.MatMul(a=X, b=X),
    "no such op": lambda tf: tf.raw_ops.Nothing,
}


@pytest.mark.parametrize("name", CALLS)
def test_call(name):
    assert_same(CALLS[name](tfbind), CALLS[name](tensorflow))


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    assert error_name(MISTAKES[name], tfbind) == error_name(MISTAKES[name], tensorflow) is not None


def test_a_tensor_attr():
    """TensorFlow takes these only in graphs."""
    for value in ("dtype: DT_INT32 tensor_shape {} int_val: 7", tensorflow.make_tensor_proto(7)):
        assert int(tfbind.raw_ops.Const(value=value, dtype=tfbind.int32)) == 7


def test_snake_case_is_tensorflows():
    from tensorflow.python.ops import gen_array_ops, gen_image_ops, gen_math_ops, gen_nn_ops, gen_spectral_ops

    for module in (gen_array_ops, gen_image_ops, gen_math_ops, gen_nn_ops, gen_spectral_ops):
        for name in set(NAMES) & set(vars(module)) - {"Any"}:
            assert {_raw.snake_case(name), "_" + _raw.snake_case(name)} & set(vars(module)), name


def test_a_missing_op_library(tmp_path):
    assert_matches(lambda tf: tf.load_op_library(str(tmp_path / "none.so")))


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_custom_op(tmp_path):
    # An empty library of the same name stands in for TensorFlow's, which takes the linker 20 seconds.
    stand_in, built = tmp_path / "stand_in.so", tmp_path / "scale.so"
    shared, soname = ["cc", "-shared", "-fPIC", "-o"], f"-Wl,-soname,{os.path.basename(library.path)}"
    subprocess.run([*shared, stand_in, soname, "-xc", os.devnull], check=True)
    source = Path(__file__).with_name("scale.c")
    subprocess.run([*shared, built, source, "-Wl,--no-as-needed", stand_in], check=True)
    module = tfbind.load_op_library(built)
    assert str(inspect.signature(module.scale_vector)) == "(values, factor=2.0, name=None)"
    assert module.scale_vector([1, 2]).numpy().tolist() == [2, 4]
    assert module.ScaleVector(values=[1], factor=5).numpy().tolist() == [5]
    assert tfbind.load_op_library(str(built)).scale_vector([1], 3).numpy().tolist() == [3]

    x = tfbind.Variable([1.0, 2.0])
    with tfbind.GradientTape(persistent=True) as tape:
        y = module.scale_vector(x, 3)
    with pytest.raises(LookupError, match="ScaleVector"):
        tape.gradient(y, x)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(RULES, "ScaleVector", None)  # so that the rule is taken out again
        del RULES["ScaleVector"]
        tfbind.RegisterGradient("ScaleVector")(lambda op, grad: grad * op.get_attr("factor"))
        assert tape.gradient(y, x).numpy().tolist() == [3, 3]
