import gc
import threading
import weakref

import ml_dtypes
import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_same
from tests.harness.processes import run_python
from tfbind.experimental.dlpack import from_dlpack, to_dlpack

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split()
SHAPES = [(), (0,), (2, 0, 3), (1,), (3, 1, 4)]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def jax():
    return pytest.importorskip("jax")


def sample(shape, dtype):
    return (np.arange(int(np.prod(shape))) % 5 + 1).astype(dtype).reshape(shape)


def at_offset(offset, shape=(4, 6)):
    """Float32s that start `offset` bytes past a multiple of 64."""
    size = 4 * int(np.prod(shape))
    raw = np.zeros(size + 128, np.uint8)
    start = -raw.ctypes.data % 64 + offset
    array = raw[start : start + size].view(np.float32).reshape(shape)
    array[...] = sample(shape, np.float32)
    return array


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_both_ways(dtype):
    for shape in SHAPES:
        array = sample(shape, dtype)
        assert_same(np.asarray(from_dlpack(array)), array)
        assert_same(np.from_dlpack(tf.constant(array)), array)
        assert_same(np.asarray(from_dlpack(to_dlpack(tf.Variable(array)))), array)


@pytest.mark.parametrize("offset", [0, 1, 4, 16, 32])
def test_an_import_is_a_copy_at_any_alignment(offset):
    array = at_offset(offset)
    tensor = from_dlpack(array)
    array[...] = 0
    assert_same(tensor + tensor, 2 * sample((4, 6), "f"))


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a.T,
        lambda a: a[::-1, ::2],
        lambda a: a[:, 0],
        lambda a: np.broadcast_to(a[0], (3, 6)),
        lambda a: a.astype(">f4"),
        lambda a: a.astype(ml_dtypes.bfloat16).T,
    ],
)
def test_other_layouts(view):
    array = view(at_offset(0))
    tensor = from_dlpack(array)
    assert not np.shares_memory(np.asarray(tensor), array)
    assert (tensor + tensor).numpy().tolist() == (array + array).tolist()


def test_an_export_is_a_copy_and_says_so():
    tensor = tf.range(20.0)
    for copy in (None, True):
        array = np.from_dlpack(tensor, copy=copy)
        array += 1
        assert_same(array, tensor + 1)
    with pytest.raises(BufferError, match="`copy` cannot be False"):
        np.from_dlpack(tensor, copy=False)
    assert np.from_dlpack(tf.zeros([0, 2]), copy=False).shape == (0, 2)


def _assigned_in_a_trace(x):
    variable = tf.Variable(tf.zeros_like(x))
    tf.function(lambda x: variable.assign(x[:]))(x)
    return variable.value


def _assigned_by_a_raw_op(x):
    variable = tf.Variable(tf.zeros_like(x))
    tf.raw_ops.AssignVariableOp(resource=variable.handle, value=tf.identity(x))
    return variable.value


def _on_a_tape(x):
    y = tf.Variable(tf.ones_like(x))
    with tf.GradientTape() as tape:
        product = x * y
    return lambda: tape.gradient(product, y)


KEEPERS = {
    "initial value": lambda x: tf.Variable(x).value,
    "traced assignment": _assigned_in_a_trace,
    "raw assignment": _assigned_by_a_raw_op,
    "capture": lambda x: tf.function(lambda: x * 1).get_concrete_function(),
    "tape": _on_a_tape,
    "dataset": lambda x: tf.data.Dataset.from_tensors(x).get_single_element,
}


@pytest.mark.parametrize("keeper", KEEPERS)
def test_no_write_reaches_what_keeps_a_tensor(torch, keeper):
    array = at_offset(0, (40, 60))
    tensor = from_dlpack(array)
    early = torch.from_dlpack(tensor)
    read = KEEPERS[keeper](tensor)
    array[...] = 0
    for theirs in (early, torch.from_dlpack(tf.reshape(tensor, [-1])), torch.from_dlpack(to_dlpack(tensor))):
        theirs.zero_()
    assert_same(read(), sample((40, 60), "f"))


def test_no_write_reaches_a_variable_or_the_constant_of_a_trace(torch):
    variable, constant = tf.Variable(tf.ones(100)), tf.function(lambda: tf.constant(np.ones(100, "f")))
    for source in (variable, variable.value(), variable[:], constant()):
        torch.from_dlpack(source).zero_()
    assert_same([variable.value(), constant()], [np.ones(100, "f")] * 2)


def test_refusals():
    for tensor in (tf.constant("text"), tf.Variable(1.0).handle):
        with pytest.raises(tf.errors.InvalidArgumentError, match=tensor.dtype.name):
            to_dlpack(tensor)
        with pytest.raises(BufferError, match=tensor.dtype.name):
            np.from_dlpack(tensor)
    for keyword, value in (("stream", 7), ("dl_device", (2, 0))):
        with pytest.raises(BufferError, match=keyword):
            tf.ones(2).__dlpack__(**{keyword: value})
    for function in (to_dlpack, from_dlpack):
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"got \[1\]"):
            function([1])
    with pytest.raises(tf.errors.InvalidArgumentError, match="eager"):
        tf.function(lambda x: to_dlpack(x))(tf.ones(2))
    with pytest.raises(BufferError):
        from_dlpack(np.array(["text"]))


@pytest.mark.parametrize("offset", [0, 4])
def test_a_capsule_serves_once_and_gives_its_array_back(offset):
    array = at_offset(offset)
    capsule, reference = array.__dlpack__(), weakref.ref(array)
    tensor = from_dlpack(capsule)
    with pytest.raises(tf.errors.InvalidArgumentError, match="used already"):
        from_dlpack(capsule)
    del array, capsule
    assert reference() is None
    assert_same(tensor, sample((4, 6), "f"))


def test_exports_are_freed_used_or_not():
    gc.collect()
    before, tensor = tf.c_api.live_handles().get("DLManagedTensor", 0), tf.ones(3)
    held = [to_dlpack(tensor), tensor.__dlpack__(max_version=(1, 0)), np.from_dlpack(tensor)]
    assert tf.c_api.live_handles().get("DLManagedTensor", 0) == before + 3
    thread = threading.Thread(target=held.clear)
    thread.start()
    thread.join()
    assert tf.c_api.live_handles().get("DLManagedTensor", 0) == before


def test_exit_with_live_exports():
    code = """
        import threading, numpy as np, tfbind as tf
        from tfbind.experimental.dlpack import from_dlpack, to_dlpack
        kept = [from_dlpack(np.from_dlpack(tf.ones(100))), to_dlpack(tf.ones(3)), np.from_dlpack(tf.ones(3))]
        kept.append(kept)
        def churn():
            while True:
                from_dlpack(np.from_dlpack(tf.ones(100)))
        threading.Thread(target=churn, daemon=True).start()
        print(float(tf.reduce_sum(kept[0])))
    """
    done = run_python(code)
    assert (done.stdout, done.stderr) == ("100.0\n", "")


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_torch_both_ways(torch, dtype):
    for shape in SHAPES:
        tensor = tf.constant(sample(shape, dtype))
        theirs = torch.from_dlpack(tensor)
        assert (theirs.dtype, theirs.shape) == (getattr(torch, dtype), shape)
        assert theirs.tolist() == tensor.numpy().tolist()
        own = theirs.clone()
        back, copied = from_dlpack(own), tf.convert_to_tensor(own)
        assert_same([back, copied, from_dlpack(torch.utils.dlpack.to_dlpack(own))], [tensor] * 3)


def test_torch_views_and_writes(torch):
    whole = torch.arange(24.0).reshape(4, 6)
    for view in (whole.T, whole[1:], whole[:, 1], whole[:1].expand(3, 6), whole.bfloat16().T):
        assert (from_dlpack(view) * 2).numpy().tolist() == (view * 2).tolist()
    assert_same(tf.ones(6) + whole[0], np.arange(1, 7, dtype="f"))
    torch.from_dlpack(tf.reshape(41.0, [1])).zero_()
    assert float(tf.add(41.0, 1.0)) == 42


@pytest.mark.parametrize("dtype", ["bool", "int32", "uint8", "float16", "bfloat16", "float32", "complex64"])
def test_jax_both_ways(jax, dtype):
    for shape in SHAPES:
        array = sample(shape, dtype)
        tensor, own = tf.constant(array), jax.device_put(array.copy(), may_alias=False)
        theirs, back = jax.dlpack.from_dlpack(tensor), from_dlpack(own)
        assert_same([np.asarray(x) for x in (theirs, back, tf.convert_to_tensor(own))], [array] * 3)


def test_tensorflow_both_ways():
    import tensorflow

    theirs = tensorflow.experimental.dlpack.from_dlpack(to_dlpack(tf.range(5)))
    assert_same(from_dlpack(tensorflow.experimental.dlpack.to_dlpack(theirs + 1)), tf.range(1, 6))
