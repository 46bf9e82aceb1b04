"""`test`: each assertion passes and fails where TensorFlow's does."""

import collections
import os
import sys
import unittest

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import assert_same, error_name
from tests.harness.processes import run_python

Pair = collections.namedtuple("Pair", "a b")
NAN = float("nan")


def raising(lib, scope):
    with scope:
        raise lib.errors.InvalidArgumentError(None, None, "Incompatible shapes: [2] vs. [3]")


def cases(lib, t):
    x, words = lib.constant([[1.0, 2.0], [3.0, NAN]]), lib.constant(["a", "é"])
    row, half = x[0], lib.constant([1.0], lib.bfloat16)
    pairs = [
        *[(x, x), (row, [1, 2]), (row, [[1, 2]]), (row, row + 1e-7), (row, [1, 2.001]), ([1], 1), (half, [1.0])],
        *[([row, row], [[1, 2], [1, 2]]), ([], []), (np.float16([1]), [1.0004]), (half, [1.005]), (1j, 1j), (NAN, 0)],
    ]  # fmt: skip
    for name in "AllEqual AllClose NotAllEqual NotAllClose AllCloseAccordingToType".split():
        for pair in pairs:
            yield name, *pair
    nests = {"a": row, "b": [1, [2, 3]]}, Pair(row, [1, [2, 3]]), {"a": row, "b": [1, [2, 4]]}, {"a": row}
    yield from (("AllClose", nests[0], other) for other in (*nests, [1]))
    yield from (("AllClose", [x, row], other) for other in ([x, row], [x, row + 1], [x]))
    yield from (("AllEqual", words, other) for other in ([b"a", "é".encode()], [b"a", b"e"]))
    for name in "Greater GreaterEqual Less LessEqual".split():
        yield from ((f"All{name}", row, bound) for bound in (0, 1, 2, 3))
    yield from (("AllInRange", row, 1, 2, *ends) for ends in ((False, False), (True, False), (False, True)))
    yield from (("AllInRange", value, 0, 9) for value in (x, words))
    yield from (("AllInSet", row, values) for values in ({1, 2, 3}, {1}))
    yield from (("Near", 1.0, 1.5, bound) for bound in (0.5, 0.4))
    yield from (
        (name, np.ones(2), np.ones(2) + 0.1, bound)
        for name in ("ArrayNear", "NDArrayNear")
        for bound in (0.05, 0.12, 0.2)
    )
    yield from (("DTypeEqual", row, kind) for kind in (np.float32, np.float64))
    yield from (("ShapeEqual", other, row) for other in (np.ones(2), x, [1, 2]))
    yield from (("DictEqual", {"a": np.ones(2), "b": 1}, {"a": np.ones(2), "b": n}) for n in (1, 2))
    yield from (("DeviceEqual", "/cpu:0", name) for name in ("/device:CPU:0", "/device:CPU:1"))
    yield from (("StartsWith", "abc", start) for start in ("ab", "b"))
    for scope in (
        t.assertRaisesOpError("Incompatible"),
        t.assertRaisesOpError("other"),
        t.assertRaisesIncompatibleShapesError(),
        t.assertRaisesWithPredicateMatch(lib.errors.OpError, lambda error: error.error_code == 4),
    ):
        yield raising, lib, scope


@pytest.mark.parametrize("in_graph", [False, True])
def test_assertions_agree_with_tensorflow(in_graph):
    def outcomes(lib):
        t = lib.test.TestCase("setUp")
        with lib.Graph().as_default() if in_graph else lib.name_scope("eager"):
            for name, *args in cases(lib, t):
                if not (
                    in_graph
                    and any(type(x) is list and x and lib.is_tensor(x[-1]) and x[0] is x[-1] for x in args)
                ):
                    yield (
                        name,
                        args,
                        error_name(name if callable(name) else getattr(t, f"assert{name}"), *args),
                    )

    ours, theirs = list(outcomes(tf)), list(outcomes(tensorflow))
    assert {outcome for *_, outcome in ours} == {None, "AssertionError", "ValueError", "TypeError"}
    assert [(a, b[2]) for a, b in zip(ours, theirs) if a[2] != b[2]] == []


def test_a_failure_shows_where():
    with pytest.raises(AssertionError, match=r"(?s)1 of 4 .*\[1, 0\] : 3.*\[1, 0\] : 5.*\['w'\].*mine"):
        tf.test.TestCase().assertAllClose({"w": [[1, 2], [3, 4]]}, {"w": [[1, 2], [5, 4]]}, msg="mine")


def test_a_suite_has_seeds_sessions_folders_and_threads():
    seen = []

    class Suite(tf.test.TestCase):
        def test_seeds(self):
            seen.append((float(tf.random.uniform(())), np.random.rand()))

        test_seeds_again = test_seeds

        def test_sessions(self):
            with self.session() as session:
                self.assertEqual(session.run({"x": tf.constant(1), "y": None}), {"x": 1, "y": None})
            self.assertAllEqual(self.evaluate(tf.sparse.from_dense([0, 3])).indices, [[1]])
            with tf.Graph().as_default():
                count = tf.Variable(1)
                self.evaluate(count.initializer)
                with self.cached_session():
                    count.assign_add(1).eval()
                self.assertAllEqual(count, 2)
                with self.session(), self.assertRaises(tf.errors.FailedPreconditionError):
                    self.evaluate(count)

        def test_output(self):
            self.assertEqual(self.get_temp_dir(), self.get_temp_dir())
            with self.captureWritesToStream(sys.__stderr__) as written:
                os.write(2, b"from C")
            self.assertEqual(written.contents(), "from C")

        def test_a_failing_thread(self):
            thread = self.checkedThread(lambda: 1 / 0)
            thread.start(), thread.join()

        @tf.test.disable_with_predicate(lambda: True, "never")
        def test_skipped(self):
            self.fail()

    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(Suite).run(result)
    tf.random.set_seed(None)
    assert result.errors == [] and [test._testMethodName for test, _ in result.failures] == [
        "test_a_failing_thread"
    ]
    assert len(result.skipped) == 2 and seen[0] == seen[1]


def test_main_runs_the_tests():
    code = """
        import tfbind as tf
        class Suite(tf.test.TestCase):
            def test_sum(self):
                self.assertAllEqual(tf.add(1, 2), 3)
                self.create_tempdir()
        tf.test.main(["suite"])
    """
    assert "OK" in run_python(code).stderr


@pytest.mark.parametrize("in_graph", [False, True])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_jacobians_match_tensorflow(dtype, in_graph):
    rng = np.random.default_rng(0)
    x, y, unused = (
        (rng.random(shape) * (1 + 2j if dtype is np.complex128 else 1)) for shape in ((3, 2), (2,), ())
    )

    def run(lib):
        f = lambda x, y, _: (lib.gather(x, [2, 0, 2]) if dtype is np.float64 else x) * lib.sin(y)
        if not in_graph:
            return lib.test.compute_gradient(f, [x, y, lib.constant(unused)])
        with lib.Graph().as_default(), lib.compat.v1.Session():
            given = [lib.constant(value) for value in (x, y)]
            old = given, [x.shape, y.shape], f(*given, None), (3, 2), [x, y]
            error = lib.compat.v1.test.compute_gradient_error(*old)
            return (
                lib.test.compute_gradient(lambda *xs: f(*xs, None), given),
                lib.compat.v1.test.compute_gradient(*old),
                error,
            )

    assert_same(run(tf), run(tensorflow))


def test_graphs_are_compared_by_their_nodes():
    def graph_def(*names):
        with tf.Graph().as_default() as graph:
            for name in names:
                tf.constant(len(name), name=name)
        return graph.as_graph_def()

    tf.test.assert_equal_graph_def(graph_def("a", "bb"), graph_def("bb", "a"))
    with pytest.raises(AssertionError, match="'bb'"):
        tf.test.assert_equal_graph_def(graph_def("a", "bb"), graph_def("a"))


def test_messages_are_compared_with_texts():
    t, floats = tf.test.TestCase(), tf.train.FloatList(value=[1.0])
    t.assertProtoEquals("value: 1", floats)
    t.assertProtoEquals("value: 1.01", floats, relative_tolerance=0.1)
    for other in ("value: 1.01", "", tf.train.Int64List(value=[1])):
        with pytest.raises(AssertionError):
            t.assertProtoEquals(other, floats)
