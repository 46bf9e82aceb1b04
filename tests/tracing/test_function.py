"""`function`: signatures, variables, order, concrete functions, callbacks and freeing."""

import collections
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_matches, assert_same
from tests.tracing.modes import with_gradients
from tfbind._native import protos
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.library import FunctionLibrary
from tfbind._tracing.trace import trace
from tfbind._values import ops

Pair = collections.namedtuple("Pair", "a b")


def retracing(tf):
    traces = []

    @tf.function
    def f(x, k=2, *, flag=False):
        traces.append(None)
        return tf.nest.map_structure(lambda leaf: leaf * k, x), flag, None

    one, results = tf.ones([2]), []
    for args, kwargs in [
        ((one,), {}),
        ((one * 2, 2), {}),
        ((), {"x": np.ones(2, np.float32), "flag": False}),
        ((one, 3), {}),
        ((one,), {"flag": True}),
        ((tf.ones([3]),), {}),
        (({"b": one, "a": [one, 1.0]},), {}),
        (({"b": one * 2, "a": [one, 1.0]},), {}),
        ((Pair(one, tf.constant(1)),), {}),
    ]:
        results.append((f(*args, **kwargs), len(traces)))
    return results


def relaxing(tf):
    shapes = []
    f = tf.function(lambda x: shapes.append(x.shape) or x, reduce_retracing=True)
    for size in (1, 2, 3):
        f(tf.ones([size, 2]))
    return shapes


def signature(tf):
    f = tf.function(lambda x, k=3: x * k, input_signature=[tf.TensorSpec([None])])
    return f([1, 2]), f(tf.ones([3])), f(x=np.float32([4])), f.experimental_get_tracing_count()


def wrong_for_signature(tf):
    return tf.function(lambda x: x, input_signature=[tf.TensorSpec([None])])(tf.ones([2, 2]))


def concrete(tf):
    v = tf.Variable(2.0)
    f = tf.function(lambda x, k, y: {"out": x * k * v + y["a"]})
    c = f.get_concrete_function(tf.TensorSpec([None]), 3, {"a": tf.TensorSpec([], name="bias")})
    x, y = tf.ones([2]), {"a": tf.constant(1.0)}
    described = repr(c.structured_input_signature), c.output_shapes, c.output_dtypes, len(c.inputs)
    return (
        c(x, 3, y),
        c(x, y=y, k=3),
        c(x=x, bias=y["a"]),
        described,
        list(c.variables),
        f(x, 3, y),
        f.experimental_get_tracing_count(),
    )


def concrete_with_another_constant(tf):
    return tf.function(lambda x, k: x * k).get_concrete_function(tf.TensorSpec([]), 3)(tf.ones([]), k=4)


def methods(tf):
    class Counter:
        total = None

        @tf.function
        def add(self, x):
            if self.total is None:
                self.total = tf.Variable(x * 10)
            return self.total.assign_add(x)

    first, second = Counter(), Counter()
    return [first.add(tf.constant(1)), first.add(tf.constant(2)), second.add(tf.constant(5))]


def variable_on_every_call(tf):
    return tf.function(lambda: tf.Variable(1.0) + 1)()


def program_order(tf):
    a, b = tf.Variable(1.0), tf.Variable(2.0)
    double = tf.function(lambda v: v.assign(v * 2))

    @tf.function
    def f():
        seen = [a + 0]
        a.assign_add(b)
        double(a)
        b.assign(a)
        double(b)
        seen.append(a + b)
        a.assign(0.0)
        return seen

    return f(), a, b


def captures(tf):
    small, large, v = tf.constant(2.0), tf.ones([200]), tf.Variable([1.0, 2.0, 3.0])
    f = tf.function(lambda: small * small * tf.reduce_sum(large * 2.0) * tf.gather(v, [0, 0]))
    with tf.GradientTape() as tape:
        tape.watch([small, large])
        y = f()
    return tape.gradient(y, [small, large, v])


def composites(tf):
    sparse = tf.SparseTensor([[0, 1], [2, 0]], [1.0, 2.0], [3, 2])
    shapes = []
    f = tf.function(lambda s: shapes.append(s.shape) or (s * 2.0, tf.sparse.to_dense(s)))
    loose = tf.function(f, input_signature=[tf.SparseTensorSpec([None, 2])])
    slices = tf.IndexedSlices(tf.ones([1, 2]), tf.constant([1]), tf.constant([3, 2]))
    return f(sparse), loose(sparse), shapes, tf.function(lambda s: -s)(slices)


def leaked_tensor(tf):
    leaked = []
    tf.function(lambda x: leaked.append(x + 1))(tf.ones([]))
    return tf.function(lambda: leaked[0] * 2)()


def seeded(tf):
    tf.random.set_seed(3)
    f = tf.function(lambda: (tf.random.uniform([2]), tf.random.normal([2], seed=1)))
    results = [f() for _ in range(3)]
    tf.random.set_seed(3)
    results.append(f())
    tf.random.set_seed(None)
    return results


def eagerly(tf):
    f = tf.function(lambda: tf.constant(tf.executing_eagerly()))
    tf.config.run_functions_eagerly(True)
    try:
        first = f(), tf.config.functions_run_eagerly()
    finally:
        tf.config.run_functions_eagerly(False)
    return first, f()


def compiled(tf):
    v = tf.Variable([1.0, 2.0])
    inner = tf.function(lambda x: tf.tanh(x * v), jit_compile=True)

    def step(x):
        with tf.GradientTape() as tape:
            y = inner(x)
        return v.assign_sub(tape.gradient(y, v)) + 0

    return [fn(tf.ones([2])) for fn in (step, tf.function(step), tf.function(step, jit_compile=True))]


def not_compilable(tf):
    return tf.function(lambda x: tf.strings.length(x), jit_compile=True)(tf.constant("a"))


def nested_not_compilable(tf):
    inner = tf.function(lambda x: tf.strings.length(x), jit_compile=True)
    return tf.function(lambda x: inner(x) + 1)(tf.constant("a"))


def failing_at_run_time(tf):
    return tf.function(lambda x, i: tf.gather(x, i))(tf.ones([2]), tf.constant(5))


def callbacks(tf):
    seen = []

    @tf.py_function(Tout=tf.float32)
    def decorated(x):
        return x.numpy() * 2

    def f(x):
        tf.py_function(lambda x: seen.append(x.numpy().tolist()), [x], [])
        text, size = tf.numpy_function(lambda x: (b"long" * 20, np.int64(x.size)), [x], [tf.string, tf.int64])
        return text, size, decorated(x), tf.numpy_function(np.cumsum, [x], tf.float32)

    return f(tf.ones([2])), tf.function(f)(tf.ones([3])), seen


def callback_raises(tf):
    return tf.function(lambda: tf.py_function(lambda: int("x"), [], tf.int32))()


def callback_gives_another_dtype(tf):
    return tf.function(lambda: tf.numpy_function(lambda: np.ones(2), [], tf.float32))()


def specs(tf):
    spec = tf.TensorSpec([None, 2], tf.int32, "x")
    others = [tf.ones([3, 2], tf.int32), tf.TensorSpec([3, 3], tf.int32), tf.TensorSpec(None)]
    wide = spec.most_specific_common_supertype([tf.TensorSpec([1, 3], tf.int32, "x")])
    found = tf.type_spec_from_value(tf.SparseTensor([[0]], [1], [4]))
    return (
        repr(spec),
        [spec.is_compatible_with(x) for x in others],
        wide.shape,
        repr(found),
        spec == tf.TensorSpec.from_spec(spec),
    )


@pytest.mark.parametrize(
    "fn",
    [
        retracing,
        relaxing,
        signature,
        concrete,
        methods,
        program_order,
        captures,
        composites,
        seeded,
        eagerly,
        compiled,
        callbacks,
        specs,
    ],
)
def test_like_tensorflow(fn):
    import tensorflow

    assert_same(fn(tf), fn(tensorflow))


@pytest.mark.parametrize(
    "fn",
    [
        wrong_for_signature,
        concrete_with_another_constant,
        variable_on_every_call,
        leaked_tensor,
        not_compilable,
        nested_not_compilable,
        failing_at_run_time,
        callback_raises,
        callback_gives_another_dtype,
    ],
)
def test_fails_like_tensorflow(fn):
    with pytest.raises((TypeError, ValueError, tf.errors.OpError)):
        fn(tf)
    assert_matches(fn)


def test_dropping_a_function_frees_everything():
    def use():
        v, held = tf.Variable(tf.ones([300])), tf.ones([300])

        @tf.function
        def f(x):
            for _ in tf.range(2):
                x = x * v * held
            return x

        with tf.GradientTape() as tape:
            y = f(held)
        tape.gradient(y, v)
        return f.get_concrete_function(held).name

    def live():
        gc.collect()
        gc.collect()
        return tf.c_api.live_handles()

    use()
    before = live()
    name = use()
    assert live() == before
    assert not tf.c_api.lib.TFE_ContextHasFunction(tf._runtime.context.handle(), name)


def test_a_trace_goes_with_the_objects_among_its_arguments():
    f = tf.function(lambda module: module.w + 1)
    v = tf.Module()
    v.w = tf.Variable(1)
    f(v)
    assert len(f._concrete_functions()) == 1
    del v
    gc.collect()
    assert not f._concrete_functions()


def test_threads_share_one_trace():
    f = tf.function(lambda x: x * 2)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: int(f(tf.constant(k))), range(200)))
    assert results == list(range(0, 400, 2)) and f.experimental_get_tracing_count() == 1


def test_callbacks_may_call_functions_that_call_back():
    @tf.function
    def depth(n):
        return tf.py_function(lambda n: depth(n - 1) + 1 if n > 0 else 0, [n], tf.int32)

    assert int(depth(tf.constant(12))) == 12


def test_the_gradient_of_a_callback_does_not_call_it_again():
    calls = []

    @tf.function
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.py_function(lambda x: calls.append(1) or x * x, [x], tf.float32)
        return tape.gradient(y, x)

    assert float(slope(tf.constant(3.0))) == 6 and len(calls) == 1


def test_exit_while_a_callback_is_stuck():
    script = """
import threading, tfbind as tf
entered = threading.Event()
stuck = tf.function(lambda: tf.py_function(lambda: entered.set() or threading.Event().wait(), [], []))
threading.Thread(target=stuck, daemon=True).start()
entered.wait()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60, capture_output=True)


def test_a_trace_serves_as_a_func_attr():
    offset = tf.Variable(10, dtype=tf.int64)
    traced = trace(lambda x: tf.cond(x > 0, lambda: x + offset, lambda: x), [tf.TensorSpec([], tf.int64)])
    kinds = {"output_types": [tf.int64], "output_shapes": [()]}
    source = ops.RangeDataset(1, 2, 1, **kinds)
    mapped = ops.MapDataset(source, traced.captured_inputs, f=traced.function.register(), **kinds)
    assert int(ops.DatasetToSingleElement(mapped, **kinds)[0]) == 11


def test_a_function_of_tensorflows_is_loaded_and_differentiated():
    import tensorflow

    def model(tf, x, w):
        inner = tf.function(lambda y: tf.tanh(y) * w)
        for i in tf.range(3):
            x = inner(x) if i > 0 else x * x
        return x

    w = tensorflow.Variable([0.5, 1.5])
    theirs = tensorflow.function(lambda x: model(tensorflow, x, w)).get_concrete_function(
        tensorflow.TensorSpec([2])
    )
    library = protos.GraphDef.FromString(theirs.graph.as_graph_def().SerializeToString()).library
    library.function.add().ParseFromString(theirs.function_def.SerializeToString())
    v, spec = tf.Variable([0.5, 1.5]), tf.TensorSpec([2])
    loaded = ConcreteFunction(
        FunctionLibrary(library).traced(theirs.name.decode(), [v.handle], spec, [v]), ((spec,), {})
    )

    def results(tf, fn, variable):
        x = tf.constant([0.3, 0.8])
        with tf.GradientTape() as tape:
            y = fn(x)
        return tape.gradient(y, variable), with_gradients(tf, lambda _, x: fn(x), [x])

    assert_same(results(tf, loaded, v), results(tensorflow, lambda x: model(tensorflow, x, w), w))


def test_a_concrete_function_takes_keywords_in_any_order_every_time():
    one, five = tf.constant(1.0), tf.constant(5.0)
    subtract = tf.function(lambda a, b: a - b).get_concrete_function(one, one)
    for _ in range(3):
        results = [
            subtract(b=one, a=one),
            subtract(b=one, a=five),
            subtract(a=one, b=five),
            subtract(five, b=one),
        ]
        assert [float(result) for result in results] == [0, 4, -4, 4]
    with pytest.raises(TypeError):
        subtract(a=one, c=five)


def test_the_error_of_a_call_does_not_list_captured_variables():
    variables = [tf.Variable(1.0) for _ in range(20)]
    traced = tf.function(lambda x: tf.debugging.check_numerics(x / sum(variables), "bad"), autograph=False)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"^\S+\(float32\[1\]\): "):
        traced(tf.constant([float("nan")]))


def test_a_function_holds_on_to_its_variables_through_a_new_seed():
    v, scale = tf.Variable(1.0), tf.constant(2.0)
    double = tf.function(lambda: v.assign(v * scale))
    double()
    tf.random.set_seed(1)  # which clears the runtime's caches
    v.assign_add(1.0)
    assert float(double()) == 6 and float(v) == 6


@pytest.mark.parametrize("signature", [None, [tf.TensorSpec([], tf.resource)]])
def test_a_handle_is_traced_for_the_variable_behind_it(signature):
    size = tf.function(
        lambda handle: tf.size(tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)), signature
    )
    variables = [tf.Variable(tf.zeros([count])) for count in (2, 3, 2, 3)]
    for call in (size, tf.function(lambda handle: size(handle))):
        assert [int(call(variable.handle)) for variable in variables] == [2, 3, 2, 3]
    assert size.experimental_get_tracing_count() == 2


def test_a_taped_call_survives_another_threads_clearing_of_the_gradients():
    class Cleared(dict):
        def __setitem__(self, key, value):
            pass

    x = tf.constant(3.0)
    square = tf.function(tf.square).get_concrete_function(x)
    square._caller._taped = Cleared()
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = square(x)
    assert float(tape.gradient(y, x)) == 6


def test_an_unregistered_override_fails_only_when_its_gradient_is_needed():
    @tf.function
    def square(x):
        with tf.compat.v1.get_default_graph().gradient_override_map({"Square": "NeverRegistered"}):
            return tf.square(x)

    x = tf.constant(2.0)
    for call in (square, tf.function(lambda x: square(x))):
        for persistent in (False, True):
            with tf.GradientTape(persistent) as tape:
                tape.watch(x)
                y = call(x)
            assert float(y) == 4
            with pytest.raises(LookupError, match="'NeverRegistered', which is not registered"):
                tape.gradient(y, x)


def test_a_custom_gradient_beats_an_override():
    def slope(tf):
        x = tf.constant(2.0)
        with tf.compat.v1.get_default_graph().gradient_override_map({"IdentityN": "StopGradient"}):
            y = tf.custom_gradient(lambda x: (tf.square(x), lambda grad: grad * 3))(x)
        return tf.gradients(y, x)

    assert_matches(lambda tf: tf.function(lambda: slope(tf), autograph=False)())


def test_the_cpu_variant_of_interchangeable_functions_runs_unless_xla_compiles():
    def call():
        usual = tf.function(lambda: tf.constant(1), experimental_attributes={"api_implements": "one"})
        attributes = {"api_implements": "one", "api_preferred_device": "CPU"}
        variant = tf.function(lambda: tf.constant(2), experimental_attributes=attributes)
        return usual(), variant

    assert int(tf.function(lambda: call()[0])()) == 2
    assert int(tf.function(lambda: call()[0], jit_compile=True)()) == 1
    with pytest.raises(ValueError, match="_noinline"):
        tf.function(call, experimental_attributes={"_noinline": True})


def test_xla_experimental_compile():
    assert [int(x) for x in tf.xla.experimental.compile(lambda x: x + 1, [2])] == [3]
