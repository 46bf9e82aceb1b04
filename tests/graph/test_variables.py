import numpy as np
import pytest

import tfbind
from tests.graph.both import errors, run, same_in_graph
from tests.harness.compare import assert_matches

either_kind = pytest.mark.parametrize("resource", [True, False])


def names(variables):
    return [variable.name for variable in variables]


@either_kind
@same_in_graph
def test_updates(tf, resource):
    v = tf.Variable([[1.0, 2.0], [3.0, 4.0]], name="v", use_resource=resource)
    updates = [
        tf.assign(v, [[2.0, 3.0], [4.0, 5.0]]),
        tf.assign_add(v, tf.ones([2, 2])) * 2,
        tf.assign_sub(tf.assign_add(v, v.initial_value), tf.ones([2, 2])),
        v[0].assign([7.0, 8.0]),
        *(
            getattr(tf, f"scatter_{kind}")(v, [1], [[2.0, 9.0]])
            for kind in "add sub mul div min max update".split()
        ),
        *(getattr(tf, f"scatter_nd_{kind}")(v, [[0, 1]], [3.0]) for kind in ("add", "sub", "update")),
    ]
    with tf.Session() as session:
        missing = session.run([tf.report_uninitialized_variables(), tf.is_variable_initialized(v)])
        v.initializer.run()
        seen = [np.array(session.run(update)) for update in updates]
        v.load([[0, 1], [2, 3]])
        return missing, seen, v.eval(), v.dtype, repr(v), v.op.type, v.initializer.name, {v: 1}[v]


@either_kind
def test_an_initial_value_may_read_other_variables(resource):
    tf = tfbind.compat.v1
    with tf.Graph().as_default(), tf.Session() as session:
        first = tf.Variable(1.0, use_resource=resource)
        second = tf.Variable(first * 2, use_resource=resource)
        third = tf.Variable(second.initialized_value() + first, use_resource=resource)
        session.run(third.initializer)
        assert third.eval() == 3
        session.run(first.assign(5.0))
        session.run(second.initializer)
        assert second.eval() == 10
        assert run(tf, [first, second, third]) == [1, 2, 3]
        assert tfbind.Variable.from_proto(second.to_proto()).eval() == 10


@same_in_graph
def test_collections_and_shapes(tf):
    tf.Variable(1, name="a")
    tf.Variable(1, trainable=False, name="b")
    with tf.name_scope("s"):
        tf.Variable(1, collections=[tf.GraphKeys.LOCAL_VARIABLES], name="a")
    free = tf.Variable([1], validate_shape=False, use_resource=False)
    counter = tf.Variable(0)
    listed = [names(found()) for found in (tf.global_variables, tf.trainable_variables, tf.local_variables)]
    refused = errors(
        lambda: tf.Variable(tf.placeholder(tf.int32), use_resource=False),
        lambda: tf.Variable(1, collections="key"),
        lambda: run(tf, counter.count_up_to(0)),
    )
    return listed, refused, free.shape, run(tf, tf.assign(free, [1, 2], validate_shape=False))


def test_a_fetched_ref_variable_is_a_copy():
    tf = tfbind.compat.v1
    with tf.Graph().as_default(), tf.Session() as session:
        v = tf.Variable(np.zeros(100), use_resource=False)
        v.initializer.run()
        before = session.run(v)
        session.run(v.assign_add(np.ones(100)))
        assert not before.any()


@same_in_graph
def test_scope_names(tf):
    made = []

    def note():
        made.append((tf.get_variable(f"v{len(made)}", []).name, tf.constant(0, name="c").name))

    with tf.variable_scope("a") as a:
        note()
        for _ in range(2):
            with tf.variable_scope(None, "layer"):
                note()
    with tf.name_scope("ops"), tf.variable_scope("a"), tf.variable_scope(None, "layer"):
        note()
    with tf.variable_scope("b"), tf.variable_scope(a):
        note()
    with tf.variable_scope(a, auxiliary_name_scope=False), tf.name_scope(a.original_name_scope):
        note()
    with tf.variable_scope("c"), tf.variable_scope(tf.get_variable_scope()):
        note()
    return made, names(a.trainable_variables())


@same_in_graph
def test_reuse(tf):
    with tf.variable_scope("s") as scope:
        v = tf.get_variable("v", [2])
        duplicate = errors(lambda: tf.get_variable("v", [2]))
        scope.reuse_variables()
        with tf.variable_scope("inner", reuse=False) as inner:
            missing = errors(lambda: tf.get_variable("v", [2]))
        other = errors(lambda: tf.get_variable("v", [3]), lambda: tf.get_variable("v", dtype=tf.int32))
    with tf.variable_scope("s", reuse=tf.AUTO_REUSE):
        same = [tf.get_variable("v") is v, tf.get_variable("w", []) is tf.get_variable("w")]
    bad = errors(
        lambda: tf.get_variable("no_shape"),
        lambda: tf.get_variable("both", [1], initializer=tf.constant([1.0])),
        lambda: tf.get_variable("unlike", dtype=tf.int32, initializer=tf.constant([1.0])),
        lambda: tf.variable_scope(None).__enter__(),
        lambda: tf.variable_scope(None, "new", reuse=True).__enter__(),
    )
    return duplicate, missing, other, same, bad, inner.reuse, tf.get_variable_scope().reuse


@same_in_graph
def test_what_a_scope_hands_down(tf):
    def doubling(getter, name, *args, **kwargs):
        return getter(name, *args, **kwargs) * 2

    settings = dict(initializer=tf.constant_initializer(3), regularizer=tf.nn.l2_loss, dtype=tf.float64)
    with tf.variable_scope("outer", use_resource=False, **settings), tf.variable_scope("inner"):
        made = [
            tf.get_variable("a", [2]),
            tf.get_variable("b", initializer=np.array([1, 2]), regularizer=tf.no_regularizer),
            tf.get_variable("c", [], synchronization=tf.VariableSynchronization.ON_READ),
        ]
    with (
        tf.variable_scope("one", custom_getter=doubling),
        tf.variable_scope("two", custom_getter=lambda get, **k: doubling(get, **k) + 1),
    ):
        made.append(tf.get_variable("d", [], initializer=tf.ones_initializer))
    made.append(tf.get_variable("whole", [2], tf.int32))
    local = tf.get_local_variable("local", [1])
    listed = names(tf.trainable_variables()), names(tf.local_variables()), local.trainable
    return run(tf, [made, tf.losses.get_regularization_loss()]), [v.dtype for v in made], listed


@same_in_graph
def test_initializers(tf):
    seeded = "random_uniform random_normal truncated_normal uniform_unit_scaling variance_scaling orthogonal"
    seeded += " glorot_uniform glorot_normal he_normal he_uniform lecun_normal lecun_uniform"
    made = [
        getattr(tf.initializers, name)(seed=3)(shape)
        for name in seeded.split()
        for shape in ([2, 3, 4], [2, 5])
    ]
    made += [tf.variance_scaling_initializer(2, "fan_out", "untruncated_normal", 1)([3])]
    made += [tf.initializers.identity(2)([2, 3]), tf.constant_initializer([1, 2])([2, 2], tf.int32)]
    return run(tf, made)


def test_the_default_initializer_is_glorot_uniform():
    tf = tfbind.compat.v1
    with tf.Graph().as_default():
        values = run(tf, tf.get_variable("v", [100, 50]))
    assert 0.19 < values.max() <= 0.2 and -0.2 <= values.min() < -0.19


def test_eager_scatter_methods():
    def body(tf):
        v, seen = tf.Variable([[1.0, 2.0], [3.0, 4.0]]), []
        for kind in "add sub mul div min max update".split():
            seen.append(
                getattr(v, f"scatter_{kind}")(tf.IndexedSlices(tf.constant([[2.0, 9.0]]), [1])).numpy()
            )
        for kind in "add sub min max update".split():
            seen.append(getattr(v, f"scatter_nd_{kind}")([[0, 1]], [1.5]).numpy())
        seen.append(
            v.batch_scatter_update(
                tf.IndexedSlices(tf.constant([[7.0], [8.0]]), tf.constant([[1], [0]]))
            ).numpy()
        )
        return seen, errors(lambda: v.scatter_add([1.0]))

    assert_matches(body)


def test_variable_creator_scope():
    def body(tf):
        def renaming(suffix):
            return lambda make, **given: make(**{**given, "name": given["name"] + suffix, "trainable": False})

        with tf.variable_creator_scope(renaming("_outer")), tf.variable_creator_scope(renaming("_inner")):
            v = tf.Variable(1.0, name="v")
        return v.name, v.trainable, tf.Variable(1.0, name="v").name

    assert_matches(body)


def test_module():
    def body(tf):
        class MLPBlock2(tf.Module):
            def __init__(self, inner=None, name=None):
                super().__init__(name)
                with self.name_scope:
                    self.z = tf.Variable(1.0, name="z")
                    self.a = {"y": [tf.Variable(1.0, False, name="y"), self.z], "inner": inner, "me": self}

            @tf.Module.with_name_scope
            def grow(self):
                self.late = tf.Variable(1.0, name="late")

        with tf.name_scope("top"):
            outer = MLPBlock2(MLPBlock2(name="inner"))
        outer.grow()
        found = (outer.variables, outer.trainable_variables, outer.non_trainable_variables, outer.submodules)
        return outer.name, [names(group) for group in found], errors(lambda: tf.Module("a b"))

    assert_matches(body)
