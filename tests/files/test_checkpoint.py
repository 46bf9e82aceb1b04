import collections
import gc
import logging
import os
import weakref

import keras
import numpy as np
import pytest
import tensorflow

import tfbind
import tfbind as tf
from tfbind._variables import deferred

both_ways = pytest.mark.parametrize(
    ("writer", "reader"), [(tfbind, tensorflow), (tensorflow, tfbind)], ids=["to_tf", "from_tf"]
)
Pair = collections.namedtuple("Pair", "left right")
X = np.linspace(-1, 1, 48, dtype=np.float32).reshape(4, 4, 3)


@pytest.fixture(autouse=True)
def no_restore_is_left_waiting():
    yield
    if deferred.waiting:
        gc.collect()
    assert not deferred.waiting


def keras_of(tf):
    return keras if tf is tensorflow else tf.keras


def nested(tf, base):
    root, inner = tf.Module(), tf.Module()
    made = [tf.Variable(base + np.arange(at + 1.0)) for at in range(6)]
    made += [tf.Variable(f"text {base}"), tf.Variable(bool(base)), tf.Variable(tf.cast(base, tf.bfloat16))]
    inner.w, inner.same = made[0], made[1]
    root.inner, root.first = inner, made[1]
    root.listed = [1, made[2], [made[3]]]
    root.mapped = {"a/b.é": made[4], "plain": 3}
    root.pair, root.rest = Pair(made[5], 2), tuple(made[6:])
    root.random = tf.random.Generator.from_seed(base)
    return root, [*made, root.random.state]


def assert_same_values(ours, theirs, **options):
    assert len(ours) == len(theirs) > 0
    for a, b in zip(ours, theirs):
        if options:
            np.testing.assert_allclose(a.numpy(), b.numpy(), **options)
        else:
            np.testing.assert_array_equal(a.numpy(), b.numpy())


@both_ways
@pytest.mark.parametrize("as_root", [False, True])
def test_nested_objects_cross(writer, reader, as_root, tmp_path):
    def checkpoint(tf, root):
        return tf.train.Checkpoint(root) if as_root else tf.train.Checkpoint(model=root)

    (source, saved), (target, restored) = nested(writer, 7), nested(reader, 0)
    path = checkpoint(writer, source).save(tmp_path / "é a" / "ckpt")
    assert path == str(tmp_path / "é a" / "ckpt-1") == reader.train.latest_checkpoint(tmp_path / "é a")
    again = checkpoint(reader, target)
    again.restore(path).assert_consumed()
    assert_same_values(saved, restored)
    assert reader.train.list_variables(again.save(tmp_path / "again")) == writer.train.list_variables(path)
    assert int(again.save_counter) == 2


def keras_model(tf, kind):
    k = keras_of(tf)
    layers = k.layers
    if kind == "sequential":
        stack = [layers.Conv1D(2, 2), layers.BatchNormalization(), layers.Flatten(), layers.Dense(1)]
        return k.Sequential([k.Input((4, 3)), *stack])
    if kind == "functional":
        x = k.Input((4, 3))
        y = layers.MultiHeadAttention(1, 2)(x, layers.Dense(3)(x) * 2) + layers.Conv1DTranspose(3, 1)(x)
        return k.Model(x, layers.Dense(1)(layers.Bidirectional(layers.GRU(2))(y)))

    class Subclassed(k.Model):
        def __init__(self):
            super().__init__()
            self.embed, self.head = layers.Embedding(3, 2), k.Sequential([layers.Flatten(), layers.Dense(1)])

        def call(self, x):
            return self.head(self.embed(tf.cast(x + 1, "int32")))

    return Subclassed()


def train(tf, model, optimizer, steps):
    for _ in range(steps):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(X, training=True) - 1) ** 2)
        variables = model.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables))


@both_ways
@pytest.mark.filterwarnings("ignore:`build")
@pytest.mark.parametrize(
    ("kind", "name", "options"),
    [
        ("sequential", "RMSprop", {"momentum": 0.5, "centered": True, "epsilon": 0.1}),
        ("functional", "SGD", {"momentum": 0.9, "use_ema": True, "gradient_accumulation_steps": 2}),
        ("subclassed", "Adam", {"amsgrad": True}),
        ("subclassed", "Nadam", {}),
    ],
)
def test_training_goes_on_in_the_other_library(writer, reader, kind, name, options, tmp_path):
    def parts(tf):
        return {
            "model": keras_model(tf, kind),
            "optimizer": getattr(keras_of(tf).optimizers, name)(**options),
        }

    first, second = parts(writer), parts(reader)
    train(writer, steps=2, **first)
    path = writer.train.Checkpoint(**first).save(tmp_path / "ckpt")
    if reader is tensorflow:  # Keras does not restore into slots that it makes later
        train(reader, steps=1, **second)
    status = reader.train.Checkpoint(**second).restore(path)
    train(writer, steps=2, **first)
    train(reader, steps=2, **second)
    status.assert_consumed()
    assert_same_values(first["model"].weights, second["model"].weights, atol=1e-5)


@both_ways
def test_slots_of_v1_optimizers_cross_before_they_exist(writer, reader, tmp_path):
    def parts(tf):
        return {"v": tf.Variable([1.0, 2.0]), "optimizer": tf.compat.v1.train.AdamOptimizer(0.1)}

    first, second = parts(writer), parts(reader)
    first["optimizer"].apply_gradients([(writer.constant([3.0, -1.0]), first["v"])])
    status = reader.train.Checkpoint(**second).read(writer.train.Checkpoint(**first).write(tmp_path / "c"))
    for library, side in ((writer, first), (reader, second)):
        side["optimizer"].apply_gradients([(library.constant([-1.0, 5.0]), side["v"])])
    status.assert_consumed()
    assert_same_values([first["v"]], [second["v"]], rtol=1e-6)


@pytest.mark.parametrize(("writer", "reader"), [(tfbind, tfbind), (tfbind, tensorflow), (tensorflow, tfbind)])
def test_an_iterator_goes_on_where_it_was(writer, reader, tmp_path):
    def start(tf):
        return iter(tf.data.Dataset.range(20).shuffle(8, seed=1).map(lambda x: x * 2).batch(2).prefetch(1))

    first, second = start(writer), start(reader)
    next(first), next(first)
    path = writer.train.Checkpoint(data=first).save(tmp_path / "c")
    reader.train.Checkpoint(data=second).restore(path).assert_consumed()
    assert_same_values(list(first), list(second))


class Lazy(tf.Module):
    """It makes its variables when it is first called, as its layers do."""

    def __init__(self):
        self.layers, self.scale = [], None
        self.random = tf.random.Generator.from_non_deterministic_state()

    def __call__(self, x, training):
        if self.scale is None:
            self.scale = tf.Variable(tf.random.normal([3]))
            self.layers += [tf.keras.layers.Dense(2), tf.keras.layers.Dense(1)]
        return self.layers[1](self.layers[0](x * self.scale + self.random.normal([3])))


@pytest.mark.parametrize("traced", [False, True])
def test_resumed_training_equals_training_that_never_stopped(traced, tmp_path):
    def start():
        checkpoint = tf.train.Checkpoint(model=Lazy(), optimizer=tf.optimizers.Adam(0.1))
        step = lambda: train(tf, checkpoint.model, checkpoint.optimizer, 1)  # noqa: E731
        return (
            checkpoint,
            tf.train.CheckpointManager(checkpoint, tmp_path, 1),
            tf.function(step) if traced else step,
        )

    first, manager, step = start()
    assert manager.restore_or_initialize() is None
    step(), step(), manager.save(), step(), step()
    second, manager, step = start()
    assert manager.restore_or_initialize() == str(tmp_path / "ckpt-1")
    manager.checkpoint.save_counter.numpy()
    for name in os.listdir(tmp_path):  # what comes later needs no file
        os.remove(tmp_path / name)
    step(), step()
    assert_same_values(first.model.variables, second.model.variables)
    assert_same_values(first.optimizer.variables, second.optimizer.variables)


def test_deferred_values_reach_attributes_and_containers(tmp_path):
    saved = tf.train.Checkpoint(a=tf.Variable(1.0), listed=[tf.Variable(2.0)], mapped={"k": tf.Variable(3.0)})
    older, target = tf.Variable(0.0), tf.train.Checkpoint()
    status = target.restore(saved.save(tmp_path / "c"))
    with pytest.raises(AssertionError, match="listed/0"):
        status.assert_consumed()
    target.a, target.listed, target.mapped = older, [], {}
    assert float(older) == 1
    target.listed.append(tf.Variable(0.0))
    target.mapped["k"] = tf.Variable(0.0)
    assert (float(target.listed[0]), float(target.mapped["k"])) == (2, 3)
    status.assert_consumed()
    target.a = tf.Variable(9.0)
    assert float(target.a) == 9


def test_a_deferred_restore_outlives_its_checkpoint_and_keeps_nothing_alive(tmp_path):
    source, target = tf.Module(), tf.Module()
    source.a, source.b = tf.Variable(1.0), tf.Variable(2.0)
    path = tf.train.Checkpoint(m=source).write(tmp_path / "c")
    for _ in range(5):
        tf.train.Checkpoint(m=target).read(path).expect_partial()
    assert len(deferred.waiting) == 1
    target.a = tf.Variable(0.0)
    assert float(target.a) == 1
    alive = weakref.ref(target)
    del target
    assert alive() is None and not deferred.waiting


def test_a_late_variable_of_another_shape_is_an_error_once(tmp_path):
    target = tf.train.Checkpoint()
    target.read(tf.train.Checkpoint(v=tf.Variable([1.0])).write(tmp_path / "c")).expect_partial()
    with pytest.raises(ValueError, match=r"c does not fit.*\(1,\).*\(2,\)"):
        target.v = tf.Variable([5.0, 6.0])
    assert target.v.numpy().tolist() == [5, 6]


def test_weights_in_lists_and_without_attributes_are_saved(tmp_path):
    class Holder(tf.keras.layers.Layer):
        def __init__(self):
            super().__init__()
            self.add_weight((2,))
            self.listed = [self.add_weight((3,))]

    source, target = Holder(), Holder()
    tf.train.Checkpoint(target).read(tf.train.Checkpoint(source).write(tmp_path / "c")).assert_consumed()
    assert_same_values(source.weights, target.weights)


@pytest.mark.filterwarnings("ignore:Nothing in the checkpoint")
@pytest.mark.parametrize("names", ["ab", "a", "abc", "c", None])
def test_assertions_agree_with_tensorflow(names, tmp_path):
    def outcomes(tf):
        path = tf.train.Checkpoint(a=tf.Variable(1), b=tf.Variable(2)).save(tmp_path / "c")
        target = tf.train.Checkpoint(**{name: tf.Variable(0) for name in names or ""})
        status = target.restore(names and path).expect_partial()
        for check in ("assert_consumed", "assert_existing_objects_matched", "assert_nontrivial_match"):
            try:
                yield getattr(status, check)() is status
            except AssertionError:
                yield False

    ours, theirs = list(outcomes(tfbind)), list(outcomes(tensorflow))
    assert ours == (theirs if names != "c" else [False] * 3)  # for TensorFlow, the counter is a match


def test_unmatched_restores_say_so(tmp_path, caplog):
    path = tf.train.Checkpoint(a=tf.Variable(1), b=tf.Variable(2)).save(tmp_path / "c")
    with pytest.warns(UserWarning, match="Nothing in the checkpoint .*c-1 matches.* a, b.* have other"):
        tf.train.Checkpoint(other=tf.Variable(0)).restore(path).expect_partial()
    with caplog.at_level(logging.WARNING):
        tf.train.Checkpoint(a=tf.Variable(0)).restore(path).expect_partial()
        assert not caplog.text
        tf.train.Checkpoint(a=tf.Variable(0)).restore(path)
    assert "c-1: b." in caplog.text


def test_what_cannot_be_saved_is_refused(tmp_path):
    with pytest.raises(ValueError, match="`step`"):
        tf.train.Checkpoint(step=3)
    with pytest.raises(ValueError, match="key 1"):
        tf.train.Checkpoint(d={1: tf.Variable(1)}).save(tmp_path / "c")
    with pytest.raises(ValueError, match="experimental_io_device"):
        tf.train.CheckpointOptions("/job:worker")
    checkpoint = tf.train.Checkpoint(v=tf.Variable(1))
    for use in (checkpoint.save, checkpoint.restore, tf.train.latest_checkpoint, tf.saved_model.load):
        with pytest.raises(tf.errors.UnimplementedError, match="nowhere://"):
            use("nowhere://bucket/c")


def test_write_inside_a_function(tmp_path):
    checkpoint = tf.train.Checkpoint(v=tf.Variable(1.0))

    @tf.function
    def step():
        checkpoint.v.assign_add(1.0)
        checkpoint.write(tmp_path / "c")

    step(), step()
    assert tf.train.load_variable(tmp_path / "c", "v/.ATTRIBUTES/VARIABLE_VALUE") == 3


def test_variables_of_a_graph(tmp_path):
    with tf.Graph().as_default():
        checkpoint = tf.train.Checkpoint(v=tf.Variable(1.0))
        with tf.compat.v1.Session() as session:
            checkpoint.restore(None).initialize_or_restore()
            session.run(checkpoint.v.assign(5.0))
            path = checkpoint.save(tmp_path / "c")
        with tf.compat.v1.Session() as session:
            checkpoint.restore(path).assert_consumed().run_restore_ops()
            assert session.run([checkpoint.v, checkpoint.save_counter]) == [5, 1]


@both_ways
def test_a_manager_takes_over_from_the_other_library(writer, reader, tmp_path):
    for library, saves in ((writer, 3), (reader, 2)):
        checkpoint = library.train.Checkpoint(v=library.Variable(0))
        manager = library.train.CheckpointManager(checkpoint, tmp_path, max_to_keep=3)
        checkpoint.restore(manager.latest_checkpoint)
        for _ in range(saves):
            checkpoint.v.assign_add(1)
            manager.save()
    kept = [f"ckpt-{number}" for number in (3, 4, 5)]
    assert manager.checkpoints == [str(tmp_path / name) for name in kept]
    assert list(writer.train.get_checkpoint_state(tmp_path).all_model_checkpoint_paths) == manager.checkpoints
    files = [f"{name}.{ending}" for name in kept for ending in ("data-00000-of-00001", "index")]
    assert sorted(os.listdir(tmp_path)) == ["checkpoint", *files]
    assert writer.train.load_variable(str(tmp_path), "v/.ATTRIBUTES/VARIABLE_VALUE") == 5


def test_intervals_numbers_and_preserved_checkpoints(tmp_path):
    def history(tf):
        step, folder = tf.Variable(0), tmp_path / tf.__name__
        options = {"checkpoint_name": "m", "step_counter": step, "checkpoint_interval": 3}
        manager = tf.train.CheckpointManager(tf.train.Checkpoint(step=step), folder, 1, 1e-9, **options)
        saved = [manager.save(step.assign(at), check_interval=at != 4) for at in (0, 1, 3, 4, 4, 6, 7)]
        return [x and os.path.basename(x) for x in saved + manager.checkpoints], sorted(os.listdir(folder))

    assert history(tfbind) == history(tensorflow)


def test_readers_agree_and_a_moved_folder_works(tmp_path):
    many = [tensorflow.Variable(np.full((at % 3, 2), at)) for at in range(40)]
    tensorflow.train.Checkpoint(many=many).save(tmp_path / "before" / "c")
    folder = (tmp_path / "before").rename(tmp_path / "after")
    ours, theirs = tf.train.load_checkpoint(folder), tensorflow.train.load_checkpoint(str(folder))
    assert ours.get_variable_to_shape_map() == theirs.get_variable_to_shape_map()
    assert sorted(ours.debug_string().splitlines()) == sorted(theirs.debug_string().splitlines())
    for name, dtype in ours.get_variable_to_dtype_map().items():
        assert dtype.name == theirs.get_variable_to_dtype_map()[name].name
        np.testing.assert_array_equal(ours.get_tensor(name), theirs.get_tensor(name))
    assert not ours.has_tensor("absent")
    with pytest.raises(tf.errors.NotFoundError, match="c-1 has no tensor 'absent'"):
        ours.get_tensor("absent")
    assert list(tf.train.checkpoints_iterator(folder, timeout=0)) == [str(folder / "c-1")]


def test_a_trackable_view_lists_what_tensorflows_does():
    def seen(tf):
        root = tf.Module()
        root.a, root.items, root.table = tf.Variable(1.0), [tf.Variable(2.0), 3], {"k": tf.Module()}
        root.itself, root.number = root, 5
        view = tf.train.TrackableView(root)
        assert view.root is root and view.descendants()[4] is root.items[0]
        return [list(view.children(obj)) for obj in view.descendants()]

    assert seen(tf) == seen(tensorflow)
    with pytest.raises(TypeError, match="does not follow 5"):
        tf.train.TrackableView(5)
