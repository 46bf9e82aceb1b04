"""`config.optimizer`, `sysconfig`, `types` and `function_type`."""

import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import assert_same
from tests.harness.processes import run_python


def test_the_build_is_described_as_tensorflow_does():
    for name in tf.sysconfig.__all__:
        ours, theirs = (getattr(lib.sysconfig, name) for lib in (tf, tensorflow))
        if name == "get_build_info":
            assert ours().items() <= theirs().items()
        else:
            assert (ours() == theirs()) if callable(ours) else ours == theirs
    assert tf.test.is_built_with_xla() == tensorflow.test.is_built_with_xla()


def test_options_reach_the_optimizer():
    code = """
        import tfbind as tf
        settings, v1 = tf.config.optimizer, tf.compat.v1

        def ops_that_run():
            with tf.Graph().as_default(), v1.Session() as session:
                x, found = v1.placeholder(tf.float32, [2]), v1.RunMetadata()
                session.run(tf.exp(-(-x)), {x: [1, 2]}, v1.RunOptions(output_partition_graphs=True), found)
                return {node.op for node in found.partition_graphs[0].node}

        defaults = {"disable_model_pruning": False, "disable_meta_optimizer": False}
        assert "Neg" not in ops_that_run() and settings.get_experimental_options() == defaults
        settings.set_experimental_options({"arithmetic_optimization": False, "min_graph_nodes": -1})
        assert "Neg" in ops_that_run()
        assert settings.get_experimental_options() == defaults | {"arithmetic_optimization": False, "min_graph_nodes": -1}
        settings.set_experimental_options({"arithmetic_optimization": None})
        assert "Neg" not in ops_that_run() and settings.get_jit() == ""
        settings.set_jit(True)
        assert settings.get_jit() == "autoclustering" and tf.function(tf.reduce_sum)(tf.ones([2000, 2000])) == 4e6
    """
    run_python(code)


@pytest.mark.parametrize("name", ["debug_stripper", "auto_mixed_precision", "no_such_pass"])
def test_other_options_are_refused_and_change_nothing(name):
    with pytest.raises(ValueError, match=name):
        tf.config.optimizer.set_experimental_options({"remapping": False, name: True})
    assert "remapping" not in tf.config.optimizer.get_experimental_options()


def test_function_types_match_tensorflow():
    def described(lib):
        def f(x, y=2, *rest, z=3, **more):
            return {"a": x}

        spec, types = lib.TensorSpec([None]), lib.types.experimental
        traced, fixed = lib.function(f), lib.function(lambda x, y=1: (x, None), [spec])
        traces = (
            traced.get_concrete_function(spec, 3, lib.constant(1), w=[spec]),
            fixed.get_concrete_function(),
        )
        kinds = types.Callable, types.ConcreteFunction, types.GenericFunction, types.PolymorphicFunction
        found = [[isinstance(value, kind) for kind in kinds] for value in (f, traced, traces[0])]
        found += [isinstance(spec, types.TraceType), isinstance(traced.function_type, types.FunctionType)]
        found += [repr(value.function_type) for value in (traced, fixed, *traces)]
        found += [[x.optional for x in traced.function_type.parameters.values()]]
        return found, [
            (str(t), repr(t.flat_inputs), repr(t.flat_outputs)) for t in (x.function_type for x in traces)
        ]

    assert_same(described(tf), described(tensorflow))


def test_captures_are_listed():
    weight = tf.Variable(1.0)
    trace = tf.function(lambda: weight + 1).get_concrete_function()
    assert trace.function_type.flat_captures == [tf.TensorSpec((), tf.resource)]
