import gc
import re
import runpy
import shutil
import weakref

import keras
import numpy as np
import pytest
import tensorflow

import tfbind
import tfbind as tf
from tests.harness.processes import ROOT, run_example, run_python

X = np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3)
WORDS = np.array(["b", "zebra", "a"], object)


def module(tf, folder):
    """A model with something of everything."""
    (folder / "words.txt").write_text("a\nb\nc\n")
    large = tf.constant(np.linspace(0, 1, 300, dtype=np.float32))

    class Model(tf.Module):
        def __init__(self):
            self.w = tf.Variable(np.linspace(0, 1, 9, dtype=np.float32).reshape(3, 3), name="w")
            self.parts = [tf.Variable([1.0, 2, 3]), {"count": tf.Variable(0, trainable=False)}]
            lines = tf.lookup.TextFileInitializer(str(folder / "words.txt"), tf.string, -2, tf.int64, -1)
            self.ids = tf.lookup.StaticVocabularyTable(lines, 3)
            self.weights = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [0.5]), -1.0)
            self.note = tf.saved_model.Asset(str(folder / "words.txt"))

        @tf.function
        def __call__(self, x, training=False, *, scale=1):
            y = tf.tanh(tf.matmul(x, self.w) + self.parts[0]) * scale + tf.reduce_mean(large)
            return y * 2 if training else y

        @tf.function(input_signature=[tf.TensorSpec([None, 3]), tf.TensorSpec([], tf.int32, "steps")])
        def loop(self, x, count):
            x = self(x) if tf.reduce_sum(x) > 1 else x + self.parts[0]
            for _ in tf.range(count):
                x = self(x)
            return tf.map_fn(lambda row: row * self.parts[0], x)

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def text(self, words):
            note = tf.io.read_file(self.note.asset_path)
            return {"ids": self.ids.lookup(words), "weights": self.weights[words], "note": note}

        @tf.function(input_signature=[])
        def count(self):
            self.parts[1]["count"].assign_add(1)

        @tf.function(input_signature=[{"a": tf.SparseTensorSpec([None, 2]), "b": (tf.TensorSpec([]),)}])
        def nested(self, given):
            return [given["a"] * given["b"][0], {"none": None, "sum": tf.sparse.reduce_sum(given["a"])}]

    model = Model()
    for training in (False, True):
        model.__call__.get_concrete_function(tf.TensorSpec([None, 3]), training)
    model.__call__.get_concrete_function(tf.TensorSpec([None, 3]), scale=tf.TensorSpec([]))
    return model


def save(tf, model, folder):
    tf.saved_model.save(model, folder, {"serving_default": model.loop, "text": model.text})


def behaviour(tf, model):
    x = tf.constant(X)
    with tf.GradientTape() as tape:
        tape.watch(x)
        outputs = [model(x), model(x, True), model(x=x, scale=tf.constant(3.0)), model.loop(x, 3)]
        loss = tf.reduce_sum(tf.add_n(outputs) ** 2)
    gradients = tape.gradient(loss, [x, model.w, model.parts[0]])
    before = int(model.parts[1]["count"])
    model.count()
    sparse, rest = model.nested({"a": tf.sparse.from_dense([[0.0, 2.0]]), "b": (tf.constant(3.0),)})
    assert rest["none"] is None and not model.parts[1]["count"].trainable and model.w.name == "w:0"
    traced = tf.function(lambda x: model(x, training=True) + 1)(x)
    found = [outputs, gradients, model.text(WORDS), tf.sparse.to_dense(sparse), rest["sum"], traced]
    return [value.numpy() for value in tf.nest.flatten([found, model.parts[1]["count"] - before])]


def assert_same(ours, theirs):
    assert len(ours) == len(theirs) > 0
    for a, b in zip(map(np.asarray, ours), map(np.asarray, theirs)):
        assert a.dtype == b.dtype and a.shape == b.shape
        np.testing.assert_allclose(a, b, 1e-4, 1e-5) if a.dtype.kind == "f" else np.testing.assert_equal(a, b)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Folders by who wrote them, and what the original model did in TensorFlow."""
    root = tmp_path_factory.mktemp("models é")
    for library in (tfbind, tensorflow):
        save(library, model := module(library, root), root / library.__name__)
    expected = behaviour(tensorflow, model)
    (root / "words.txt").unlink()
    for name in ("tfbind", "tensorflow"):
        shutil.copytree(root / name, root / "gone")
        tf.saved_model.save(tf.saved_model.load(root / "gone"), root / f"{name} again")
        shutil.rmtree(root / "gone")
    return root, expected


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        *(("tfbind", reader) for reader in (tensorflow, tfbind)),
        *(("tensorflow again", reader) for reader in (tensorflow, tfbind)),
        ("tensorflow", tfbind),
        ("tfbind again", tfbind),
    ],
)
def test_modules_cross_with_their_gradients(saved, writer, reader):
    root, expected = saved
    model = reader.saved_model.load(root / writer)
    assert_same(behaviour(reader, model), expected)
    assert sorted(model.signatures) == ["serving_default", "text"]
    serve = model.signatures["serving_default"]
    assert sorted(serve.structured_input_signature[1]) == ["steps", "x"]
    assert_same([serve(x=reader.constant(X), steps=reader.constant(3))["output_0"]], [expected[3]])
    assert model.signatures["text"](reader.constant(WORDS))["weights"].numpy().tolist() == [-1, -1, 0.5]


@pytest.mark.parametrize("writer", ["tfbind", "tensorflow again"])
@pytest.mark.parametrize("library", [tensorflow, tfbind])
def test_a_session_serves_it(saved, writer, library):
    root, expected = saved
    with library.Graph().as_default(), library.compat.v1.Session() as session:
        signatures = library.compat.v1.saved_model.load(session, ["serve"], str(root / writer)).signature_def

        def serve(key, **inputs):
            feeds = {signatures[key].inputs[name].name: value for name, value in inputs.items()}
            return session.run([info.name for _, info in sorted(signatures[key].outputs.items())], feeds)

        assert_same(
            serve("serving_default", x=X, steps=3) + serve("text", words=WORDS),
            [expected[3], *expected[7:10]],
        )


def test_calls_that_no_trace_fits(saved):
    model = tf.saved_model.load(saved[0] / "tensorflow")
    assert_same([model(X.tolist(), scale=3.0)], [saved[1][2]])
    with pytest.raises(ValueError, match=r"(?s)No saved trace of __call__.*\(None, 3\)"):
        model(tf.ones([2, 4]))
    with pytest.raises(TypeError, match="steps"):
        model.signatures["serving_default"](x=X)
    with pytest.raises(KeyError, match="serving_default"):
        model.signatures["absent"]
    with pytest.raises(ValueError, match="serve"):
        tf.saved_model.load(saved[0] / "tensorflow", tags="train")


def test_a_dropped_model_is_freed_and_a_kept_signature_still_works(saved):
    def use():
        model = tf.saved_model.load(saved[0] / "tensorflow")
        model(X), model.text(WORDS)
        return model.signatures["serving_default"], weakref.ref(model.w)

    use()[0](x=X, steps=3)
    gc.collect()
    before = tf.c_api.live_handles()
    serve, variable = use()
    gc.collect()
    assert_same([serve(x=X, steps=3)["output_0"]], [saved[1][3]])
    del serve
    gc.collect(), gc.collect()
    assert variable() is None
    assert all(count <= before.get(kind, 0) for kind, count in tf.c_api.live_handles().items())


def test_two_loads_share_nothing_and_checkpoints_fit(saved, tmp_path):
    first, second = (tf.saved_model.load(saved[0] / "tensorflow") for _ in range(2))
    first.w.assign(tf.zeros([3, 3]))
    assert_same([second(X)], saved[1][:1])
    tf.train.Checkpoint(second).restore(tf.train.Checkpoint(first).save(tmp_path / "c")).assert_consumed()
    assert_same([second(X)], [first(X)])
    tf.train.Checkpoint(second).restore(saved[0] / "tfbind").assert_existing_objects_matched()
    assert_same([second(X)], saved[1][:1])


def test_fine_tuning_what_keras_exported(tmp_path):
    layers = keras.layers
    stack = [layers.Dense(4, "silu"), layers.BatchNormalization(), layers.Dropout(0.5), layers.Dense(1)]
    keras.Sequential([keras.Input((3,)), *stack]).export(tmp_path / "m", verbose=False)

    def tuned(tf):
        model = tf.saved_model.load(tmp_path / "m")

        def step():
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean((model.serve(X) - 1) ** 2)
            for variable, gradient in zip(
                model.trainable_variables, tape.gradient(loss, model.trainable_variables)
            ):
                variable.assign_sub(0.1 * gradient)
            return loss

        return model, [
            step(),
            tf.function(step)(),
            model.signatures["serving_default"](tf.constant(X))["output_0"],
        ]

    model, ours = tuned(tfbind)
    assert_same(ours, tuned(tensorflow)[1])
    tf.saved_model.save(
        model, tmp_path / "m", options=tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    )
    again = tensorflow.saved_model.load(tmp_path / "m")
    assert_same([again.serve(X)], ours[2:])


def test_a_keras_vocabulary_and_mutable_tables(tmp_path):
    root = tensorflow.Module()
    root.vectorize = keras.layers.TextVectorization()
    root.vectorize.adapt(["a b b", "c"])
    root.table = tensorflow.lookup.experimental.MutableHashTable(tensorflow.string, tensorflow.int64, -1)
    root.table.insert("a", 5)
    spec = [tensorflow.TensorSpec([None], tensorflow.string)]
    root.f = tensorflow.function(lambda x: root.vectorize(x)[:, 0] + root.table.lookup(x), spec)
    root.add = tensorflow.function(
        lambda x: root.table.insert(x, tensorflow.constant([9], "int64")) and None, spec, False
    )
    tensorflow.saved_model.save(root, tmp_path)
    model = tf.saved_model.load(tmp_path)
    for side in (root, model):
        side.add(["b"])
    tf.saved_model.save(model, tmp_path)
    found = [
        side.f(WORDS)
        for side in (model, tf.saved_model.load(tmp_path), tensorflow.saved_model.load(tmp_path))
    ]
    assert_same(found, [root.f(WORDS)] * 3)


def test_our_keras_models_are_saved_with_a_signature(tmp_path):
    layers = tf.keras.layers
    model = tf.keras.Sequential([tf.keras.Input((3,)), layers.Dense(4), layers.Dropout(0.5), layers.Dense(1)])
    tf.saved_model.save(model, tmp_path / "plain")
    serve = tensorflow.saved_model.load(tmp_path / "plain").signatures["serving_default"]
    assert_same(list(serve(tensorflow.constant(X)).values()), [model(X)])
    root = tf.Module()
    root.model, root.f = model, tf.function(lambda x: model(x, training=True), [tf.TensorSpec([None, 3])])
    tf.saved_model.save(root, tmp_path / "training")
    loaded = tensorflow.saved_model.load(tmp_path / "training")
    assert_same([loaded.f(X)], [root.f(X)])


@pytest.mark.parametrize("functions", [1, 2])
def test_default_signatures_are_tensorflows(functions, tmp_path):
    def described(tf):
        root = tf.Module()
        for name in "fg"[:functions]:
            specs = [tf.TensorSpec([None]), [tf.TensorSpec([]), tf.TensorSpec([], name="last")]]
            setattr(root, name, tf.function(lambda x, more: (x * more[0], more[1]), specs))
        tf.saved_model.save(root, tmp_path)
        signatures = tensorflow.saved_model.load(tmp_path).signatures
        return {key: (x.structured_input_signature, x.structured_outputs) for key, x in signatures.items()}

    assert described(tfbind) == described(tensorflow)


def test_what_cannot_be_saved_is_refused_and_writes_nothing(tmp_path):
    stray = tf.Variable(1.0, name="stray")
    for body, error, cause in [
        (lambda: stray + 1, AssertionError, "f uses the variable stray"),
        (lambda: tf.py_function(lambda: 1.0, [], tf.float32), ValueError, "py_function"),
    ]:
        with pytest.raises(error, match=cause):
            tf.saved_model.save(tf.train.Checkpoint(m=holder(body)), tmp_path / "m")
    with pytest.raises(ValueError, match="input_signature"):
        tf.saved_model.save(tf.Module(), tmp_path / "m", tf.function(lambda x: x))
    with pytest.raises(ValueError, match="`obj`"):
        tf.saved_model.save(3, tmp_path / "m")
    with pytest.raises(ValueError, match="save_debug_info"):
        tf.saved_model.SaveOptions(save_debug_info=True)
    assert not tf.saved_model.contains_saved_model(tmp_path / "m")


def holder(body):
    root = tf.Module()
    root.f = tf.function(body, input_signature=[])
    return root


def test_tables_agree_with_tensorflow(tmp_path):
    (tmp_path / "t.csv").write_text("1,one\n5,five\n")

    def results(tf):
        columns = tf.lookup.TextFileInitializer(
            str(tmp_path / "t.csv"), tf.int64, 0, tf.string, 1, delimiter=","
        )
        names = tf.lookup.StaticHashTable(columns, "?")
        pairs = tf.lookup.KeyValueTensorInitializer([7, 9], [0, 1], tf.int64, tf.int64)
        ids = tf.lookup.StaticVocabularyTable(pairs, 5)
        keys = tf.constant([[5, 9], [2, 1]], tf.int64)
        with pytest.raises(TypeError):
            names.lookup(tf.constant("a"))
        sparse = names.lookup(tf.sparse.from_dense(keys)).values
        return [names[keys], sparse, names.size(), tf.sort(names.export()[0]), ids[keys], ids.size()]

    assert_same(results(tfbind), results(tensorflow))


def test_the_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(runpy.run_path(str(ROOT / "examples" / "load_saved_model.py"))["EXPORT"], {})
    assert "equal to TensorFlow's: True" in run_example("load_saved_model.py", tmp_path).stdout


def test_the_manual_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "saving.md").read_text(), re.DOTALL)
    assert run_python("\n".join(blocks), cwd=tmp_path).stderr == ""
