"""Templates, wrapped functions and streaming metrics."""

import numpy as np
import pytest

import tfbind
from tests.graph.both import errors, run, same_in_graph
from tests.harness.compare import assert_matches


@same_in_graph
def test_templates_share_their_variables(tf):
    def scaled(x):
        return x * tf.get_variable("w", initializer=2.0)

    with tf.variable_scope("made"):
        late, early = tf.make_template("t", scaled), tf.make_template("t", scaled, create_scope_now_=True)
    with tf.variable_scope("called"):
        results = [late(1.0), early(2.0)]
    results += [late(3.0), early(4.0)]
    unshared = tf.make_template("u", lambda: tf.Variable(1.0))
    unshared()
    names = [item.name for item in (*results, *tf.global_variables(), *late.trainable_variables)]
    return names, run(tf, results), errors(unshared)


def test_an_eager_template_keeps_its_variables():
    def body(tf):
        v1 = tf.compat.v1
        scaled = v1.make_template("kept", lambda x: x * v1.get_variable("w", initializer=2.0))
        first = scaled(1.0)
        scaled.variables[0].assign(5.0)
        return first, scaled(2.0), len(scaled.trainable_variables)

    assert_matches(body)


def test_each_wrapped_function_has_its_own_variables():
    def body(tf):
        v1 = tf.compat.v1

        def count(x, step):
            return v1.get_variable("total", initializer=5.0).assign_add(x * step) + len(v1.global_variables())

        one, two = (v1.wrap_function(count, [tf.TensorSpec([]), step]) for step in (1.0, 2.0))
        x = tf.constant(1.0)
        return one(x), one(x), two(x), one.variables[0].name

    assert_matches(body)


def test_an_imported_graph_with_a_branch_runs_pruned_and_in_a_function():
    def body(tf):
        v1 = tf.compat.v1
        with tf.Graph().as_default() as graph:
            x = v1.placeholder(tf.float32, [None], name="x")
            tf.identity(tf.cond(x[0] > 0, lambda: x * x, lambda: -x), name="y")
        graph_def, x = graph.as_graph_def(), tf.constant([3.0, 4.0])
        wrapped = v1.wrap_function(lambda: v1.import_graph_def(graph_def, name=""), [])
        pruned = wrapped.prune("x:0", {"y": "y:0"})
        traced = tf.function(lambda x: v1.import_graph_def(graph_def, {"x:0": x}, ["y:0"]))
        return pruned(x), pruned(x=-x), traced(x)

    assert_matches(body)


@pytest.mark.parametrize("weights", [None, [1.0, 2.0, 3.0, 4.0]])
@same_in_graph
def test_metrics(tf, weights):
    import tfbind.compat.v1.metrics as ours

    labels, predictions = tf.placeholder(tf.float32, [None]), np.float32([[1], [0], [1], [1]])
    pairs = [
        getattr(tf.metrics, name)(labels, predictions, weights) for name in ours.__all__ if name != "mean"
    ]
    values, updates = zip(*pairs, tf.metrics.mean(labels, weights, ["values"], ["updates"]))
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        seen = [session.run(values)]
        seen += [session.run(updates, {labels: batch}) for batch in ([1, 1, 0, 1], [0, 0, 0, 1])]
        seen.append(session.run(values))
    return seen, [variable.name for variable in tf.local_variables()], len(tf.get_collection("updates"))


def test_a_template_is_saved_and_restored_before_its_first_call(tmp_path):
    def run(tf):
        def scaled(x):
            with tf.compat.v1.variable_scope("inner"):
                return x * tf.compat.v1.get_variable("scale", initializer=1.0)

        first, second = (tf.compat.v1.make_template("template", scaled) for _ in range(2))
        first(1.0)
        first.variables[0].assign(5.0)
        path = tf.train.Checkpoint(template=first).write(str(tmp_path / tf.__name__))
        status = tf.train.Checkpoint(template=second).read(path)
        result = second(2.0)
        status.assert_consumed()
        return result, [name for name, _ in tf.train.list_variables(path)]

    assert_matches(run)


def test_pruning_keeps_the_side_effects_of_a_function_whose_result_is_fetched():
    tf = tfbind
    count, x = tf.Variable(0.0), tf.constant(3.0)

    @tf.function(autograph=False)
    def counted(x):
        count.assign_add(1.0)
        return x * x

    whole = tf.compat.v1.wrap_function(lambda x: counted(x) + 1, [tf.TensorSpec([])])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = whole.prune(whole.inputs[0], whole.outputs[0])(x)
    assert (float(y), float(tape.gradient(y, x)), float(count)) == (10, 6, 1)
