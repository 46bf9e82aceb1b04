"""Custom gradients and overrides in SavedModels, between tfbind and TensorFlow."""

import functools
import itertools

import numpy as np
import pytest
import tensorflow

import tfbind

for library in (tfbind, tensorflow):
    library.RegisterGradient("SavedTwice")(lambda op, grad: 2 * grad)
tfbind.RegisterGradient("SavedSwapped")(lambda op, grad: [grad * op.inputs[0], grad * op.outputs[0]])


def overridden(tf, old, new, function):
    def run(x):
        with tf.compat.v1.get_default_graph().gradient_override_map({old: new}):
            return function(x)

    return run


def kinds(tf, v):
    """Functions with gradients of their own. The first three need nothing of the forward pass."""

    def spare(x):
        only_for_the_gradient = tf.exp(x)
        return tf.sin(x), lambda dy: dy * only_for_the_gradient

    def weighted(x):
        y = x * v
        return y, lambda dy, variables: (dy * y * 7, [dy * x * 100])

    def several(x, count):
        return (x * 2, x * 3, count), lambda a, b, _: (a * 5 + b * x, None)

    def branching(x):
        return x + 1, lambda dy: tf.cond(x > 1, lambda: dy * x, lambda: -dy)

    custom = tf.custom_gradient
    return {
        "reversed": custom(lambda x: (tf.identity(x), lambda dy: -2 * dy)),
        "built_in": overridden(tf, "Round", "Identity", tf.round),
        "registered": overridden(tf, "Round", "SavedTwice", tf.round),
        "reads": custom(lambda x: (x * v, lambda dy, variables: (dy * v * 3, [dy * 5]))),
        "spare": custom(spare),
        "weighted": custom(weighted),
        "several": lambda x: custom(several)(x, tf.constant(2))[1],
        "branching": custom(branching),
        "recomputed": tf.recompute_grad(lambda x: tf.sin(x * v)),
    }


def places(tf):
    def loop(f, x):
        return tf.while_loop(lambda at, _: at < 2, lambda at, y: (at + 1, f(y) + 0.5), (0, x))[1]

    def invariant(f, x):
        return tf.while_loop(lambda at, _: at < 2, lambda at, y: (at + 1, y * f(x)), (0, x))[1]

    def branch(f, x):
        return tf.cond(x > 0, lambda: f(x), lambda: x)

    return {
        "plain": lambda f, x: f(f(x) + 1) * 3,
        "inner": lambda f, x: tf.function(lambda y: f(y), autograph=False)(x * 2),
        "branch": branch,
        "loop": loop,
        "invariant": invariant,
        "nested": lambda f, x: tf.function(lambda y: loop(lambda z: branch(f, z), y), autograph=False)(x),
    }


def model_of(tf, cases):
    model = tf.Module()
    model.v = tf.Variable(2.0)
    for kind, place in cases:
        function = tf.function(
            functools.partial(places(tf)[place], kinds(tf, model.v)[kind]), autograph=False
        )
        function.get_concrete_function(tf.TensorSpec(()))
        setattr(model, f"{kind}_{place}", function)
    return model


def gradients(tf, function, v, persistent=False):
    x = tf.constant(0.7)
    with tf.GradientTape(persistent) as tape:
        tape.watch(x)
        y = tf.nest.flatten(function(x))[0]
    return tape.gradient(y, [x, v], unconnected_gradients="zero")


def table(tf, model, cases, way=gradients):
    found = {case: way(tf, getattr(model, "_".join(case)), model.v) for case in cases}
    return {(*case, at): float(pair[at]) for case, pair in found.items() for at in (0, 1)}


KINDS, PLACES = list(kinds(tfbind, None)), list(places(tfbind))
ALL = list(itertools.product(KINDS, PLACES))
# In a branch or loop, TensorFlow's loader cannot reach the tensors of the forward pass, even in its own files.
FOR_TENSORFLOW = [
    *itertools.product(KINDS, ["plain"]),
    ("spare", "inner"),
    *itertools.product(KINDS[:3], PLACES[2:5]),
]
FROM_TENSORFLOW = [*FOR_TENSORFLOW, *itertools.product(["reads", "weighted"], PLACES[1:])]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model, folder = model_of(tfbind, ALL), tmp_path_factory.mktemp("model")
    tfbind.saved_model.save(model, folder)
    return folder, table(tfbind, model, ALL)


def test_they_survive_loading_and_saving_again(saved, tmp_path):
    folder, expected = saved
    loaded = tfbind.saved_model.load(folder)
    tfbind.saved_model.save(loaded, tmp_path)
    for model in (loaded, tfbind.saved_model.load(tmp_path)):
        assert table(tfbind, model, ALL) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "way",
    [
        lambda tf, f, v: gradients(tf, f, v, persistent=True),
        lambda tf, f, v: tf.function(lambda: gradients(tf, f, v), autograph=False)(),
    ],
    ids=["op by op", "in a function"],
)
def test_a_loaded_model_has_them_in_every_mode(saved, way):
    cases = [case for case in ALL if case[0] in ("spare", "weighted", "registered")]
    found = table(tfbind, tfbind.saved_model.load(saved[0]), cases, way)
    assert found == pytest.approx({key: saved[1][key] for key in found}, rel=1e-5)


def test_tensorflow_loads_ours(saved, tmp_path):
    tfbind.saved_model.save(model_of(tfbind, FOR_TENSORFLOW), tmp_path)
    found = table(tensorflow, tensorflow.saved_model.load(tmp_path), FOR_TENSORFLOW)
    assert found == pytest.approx({key: saved[1][key] for key in found}, rel=1e-5)


def test_we_load_tensorflows_and_save_them_again(saved, tmp_path):
    tensorflow.saved_model.save(model_of(tensorflow, FROM_TENSORFLOW), tmp_path / "theirs")
    loaded = tfbind.saved_model.load(tmp_path / "theirs")
    tfbind.saved_model.save(loaded, tmp_path / "ours")
    for model in (loaded, tfbind.saved_model.load(tmp_path / "ours")):
        found = table(tfbind, model, FROM_TENSORFLOW)
        assert found == pytest.approx({key: saved[1][key] for key in found}, rel=1e-5)


def reloaded(body, folder, loader=tfbind, shape=(), **options):
    model = tfbind.Module()
    model.f = tfbind.function(lambda x: body(x), [tfbind.TensorSpec(shape)])
    tfbind.saved_model.save(model, folder, options=tfbind.saved_model.SaveOptions(**options))
    return loader.saved_model.load(folder)


def slope(tf, f, x=0.5):
    with tf.GradientTape() as tape:
        tape.watch(x := tf.convert_to_tensor(x))
        y = f(x)
    return tape.gradient(y, x)


@pytest.mark.parametrize("place", PLACES)
def test_a_signature_has_them(saved, place, tmp_path):
    model = reloaded(lambda x: places(tfbind)[place](kinds(tfbind, None)["spare"], x), tmp_path)
    found = slope(tfbind, lambda x: model.signatures["serving_default"](x)["output_0"], 0.7)
    assert float(found) == pytest.approx(saved[1]["spare", place, 0], rel=1e-5)


@pytest.mark.parametrize("loader", [tfbind, tensorflow])
def test_an_override_that_reads_its_op_and_sparse_gradients_of_unknown_shape(loader, tmp_path):
    tf = tfbind

    @tf.custom_gradient
    def first(x):
        return x[:1], lambda dy: tf.IndexedSlices(dy * 10, tf.constant([1]), tf.shape(x))

    product = overridden(tf, "Mul", "SavedSwapped", lambda x: x * (x + 1))
    model = reloaded(lambda x: product(x) + first(x), tmp_path, loader, [None])
    assert np.array(slope(loader, model.f, [2.0, 3.0])).tolist() == [2 + 6, 3 + 12 + 20]


def test_the_gradient_of_a_custom_gradient_is_kept(tmp_path):
    @tfbind.custom_gradient
    def endless(x):
        return x * 1, lambda dy: endless(dy * x) * 3

    model = reloaded(endless, tmp_path)
    found = [slope(tfbind, lambda x, f=f: slope(tfbind, f, x)) for f in (model.f, endless)]
    assert float(found[0]) == float(found[1]) == 4.5


def test_one_that_cannot_be_saved_is_refused_and_one_that_is_left_out_raises(tmp_path):
    f = tfbind.custom_gradient(lambda x: (x * 2, lambda dy: tfbind.numpy_function(abs, [dy], "float32")))
    with pytest.raises(ValueError, match="(?s)calls Python.*experimental_custom_gradients=False"):
        reloaded(f, tmp_path)
    for loader in (tfbind, tensorflow):
        model = reloaded(f, tmp_path, loader, experimental_custom_gradients=False)
        assert model.f(2.0) == 4
        with pytest.raises(LookupError, match="not registered|No gradient defined"):
            slope(loader, model.f)


@pytest.mark.parametrize("place", ["inner", "branch", "loop"])
def test_a_graph_def_keeps_overrides_and_refuses_the_custom_gradients_that_it_lacks(saved, place):
    def imported(kind):
        with tfbind.Graph().as_default() as graph:
            x = tfbind.compat.v1.placeholder("float32", (), "x")
            tfbind.identity(places(tfbind)[place](kinds(tfbind, None)[kind], x), "y")
        with tfbind.Graph().as_default(), tfbind.compat.v1.Session() as session:
            x, y = tfbind.import_graph_def(graph.as_graph_def(), return_elements=["x:0", "y:0"])
            return session.run(tfbind.gradients(y, x), {x: 0.7})

    assert imported("registered") == [saved[1]["registered", place, 0]]
    with pytest.raises(LookupError, match="not-saved"):
        imported("reversed")


@pytest.mark.parametrize("writer", [tfbind, tensorflow])
def test_a_model_of_a_session_keeps_its_overrides(writer, tmp_path):
    v1 = writer.compat.v1
    with writer.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder("float32", (), "x")
        y = writer.identity(overridden(writer, "Round", "SavedTwice", writer.round)(x), "y")
        v1.saved_model.simple_save(session, str(tmp_path / "m"), {"x": x}, {"y": y})
    serve = tfbind.saved_model.load(tmp_path / "m").signatures["serving_default"]
    assert slope(tfbind, lambda x: serve(x)["y"]) == 2
    with tfbind.Graph().as_default() as graph, tfbind.compat.v1.Session() as session:
        tfbind.compat.v1.saved_model.load(session, ["serve"], tmp_path / "m")
        x, y = map(graph.get_tensor_by_name, ("x:0", "y:0"))
        assert session.run(tfbind.gradients(y, x), {x: 0.5}) == [2]
