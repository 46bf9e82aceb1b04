"""TestCase: fixed seeds, sessions, threads, and assertions about errors and messages."""

from __future__ import annotations

import contextlib
import functools
import os
import random
import re
import shutil
import sys
import tempfile
import threading
import types
import unittest
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from absl.testing import absltest
from google.protobuf import json_format, text_format

from tfbind._graph.default import get_default_graph, reset_default_graph
from tfbind._graph.session import Session
from tfbind._native import errors, protos
from tfbind._runtime.device_spec import DeviceSpec
from tfbind._runtime.state import local
from tfbind.random import set_seed
from tfbind.test._assertions import ArrayAssertions

_SEED = 87654321


class _CheckedThread(threading.Thread):
    """A thread whose exception fails the test when it is joined."""

    error: BaseException | None = None
    joined = False

    def run(self) -> None:
        try:
            super().run()
        except BaseException as error:
            self.error = error

    def join(self, timeout: float | None = None) -> None:
        super().join(timeout)
        self.joined = not self.is_alive()
        if self.error is not None:
            raise AssertionError(f"Error in checkedThread: {self.error!r}") from self.error


class TestCase(ArrayAssertions):
    """Abseil's TestCase for code with tensors. Each test starts with fixed seeds and a new default graph."""

    _set_default_seed = True
    _cached_session: Session | None = None
    _tempdir: str | None = None

    def setUp(self) -> None:
        super().setUp()
        self._ClearCachedSession()
        random.seed(_SEED)
        np.random.seed(_SEED)
        with contextlib.suppress(AssertionError):  # a test may run inside a graph of its own
            reset_default_graph()
        if self._set_default_seed:
            set_seed(_SEED)

    def tearDown(self) -> None:
        self._ClearCachedSession()
        super().tearDown()

    def get_temp_dir(self) -> str:
        """A folder for this test alone, which is deleted after it."""
        if self._tempdir is None:
            self._tempdir = tempfile.mkdtemp()
            self.addCleanup(shutil.rmtree, self._tempdir, ignore_errors=True)
        return self._tempdir

    def checkedThread(
        self, target: Callable[..., Any], args: Any = None, kwargs: Any = None
    ) -> threading.Thread:
        """A thread that the test must start and join."""
        thread = _CheckedThread(target=target, args=args or (), kwargs=kwargs)
        self.addCleanup(lambda: self.assertTrue(thread.joined, "A checked thread was not joined."))
        return thread

    @contextlib.contextmanager
    def captureWritesToStream(self, stream: Any) -> Iterator[Any]:
        """A scope that takes what goes to the file of `stream`, from C too. It gives that by `contents()`."""
        stream.flush()
        handle, path = tempfile.mkstemp(dir=self.get_temp_dir())
        original = os.dup(stream.fileno())

        def contents() -> str:
            with open(path, errors="replace") as file:
                return file.read()

        try:
            os.dup2(handle, stream.fileno())
            yield types.SimpleNamespace(contents=contents)
        finally:
            stream.flush()
            os.dup2(original, stream.fileno())
            os.close(original)
            os.close(handle)

    # Sessions

    def _ClearCachedSession(self) -> None:
        if self._cached_session is not None:
            self._cached_session.close()
            self._cached_session = None

    def _session_to_evaluate(self) -> Session:
        if self._cached_session is None or self._cached_session.graph is not get_default_graph():
            self._ClearCachedSession()
            self._cached_session, self._cached_for = Session(), (None, None)
        return self._cached_session

    @contextlib.contextmanager
    def _entered(self, session: Session, use_gpu: bool, force_gpu: bool) -> Iterator[Session]:
        device = "/device:GPU:0" if force_gpu else None if use_gpu else "/device:CPU:0"
        with session.graph.as_default(), session.as_default(), session.graph.device(device):
            yield session

    @contextlib.contextmanager
    def session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = True, force_gpu: bool = False
    ) -> Iterator[Any]:
        """A scope with a new default session. Eagerly, what it gives has only `run`, which evaluates."""
        if local.graph is None and graph is None:
            yield types.SimpleNamespace(run=self.evaluate)
            return
        with contextlib.closing(_new_session(graph, config, force_gpu)) as session:
            with self._entered(session, use_gpu, force_gpu):
                yield session

    @contextlib.contextmanager
    def cached_session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = True, force_gpu: bool = False
    ) -> Iterator[Any]:
        """Like `session`, but it is the same one throughout the test."""
        if local.graph is None and graph is None:
            yield types.SimpleNamespace(run=self.evaluate)
            return
        if self._cached_session is None:
            self._cached_session, self._cached_for = _new_session(graph, config, force_gpu), (graph, config)
        if (graph, config) != self._cached_for:
            raise ValueError("The cached session was made for another `graph` or `config`. Use `session`.")
        with self._entered(self._cached_session, use_gpu, force_gpu) as session:
            yield session

    def test_session(
        self, graph: Any = None, config: Any = None, use_gpu: bool = True, force_gpu: bool = False
    ) -> Any:
        """`cached_session`, or `session` for a given graph."""
        if self._testMethodName == "test_session":
            self.skipTest("Not a test.")
        return (self.cached_session if graph is None else self.session)(graph, config, use_gpu, force_gpu)

    # Errors and messages

    @contextlib.contextmanager
    def assertRaisesWithPredicateMatch(  # type: ignore[override]
        self, exception_type: Any, expected_err_re_or_predicate: Any
    ) -> Iterator[None]:
        """A scope that must raise an error whose message has the pattern, or for which the function holds."""
        with self.assertRaises(exception_type) as caught:
            yield
        error, expected = caught.exception, expected_err_re_or_predicate
        if not (expected(error) if callable(expected) else re.search(expected, str(error))):
            raise self.failureException(f"The error does not match {expected!r}: {error}") from error

    def assertRaisesOpError(self, expected_err_re_or_predicate: Any) -> Any:
        """`assertRaisesWithPredicateMatch` for an OpError."""
        return self.assertRaisesWithPredicateMatch(errors.OpError, expected_err_re_or_predicate)

    def assertRaisesIncompatibleShapesError(self, exception_type: Any = errors.InvalidArgumentError) -> Any:
        """A scope that must fail because shapes do not broadcast."""
        pattern = "Incompatible shapes|Dimensions must be equal|required broadcastable shapes"
        return self.assertRaisesWithPredicateMatch(exception_type, pattern)

    def assertStartsWith(self, actual: Any, expected_start: Any, msg: Any = None) -> None:
        """A text has this beginning."""
        self.assertEqual(actual[: len(expected_start)], expected_start, msg)

    def assertDeviceEqual(self, device1: Any, device2: Any, msg: Any = None) -> None:
        """Two names or specs mean the same device."""
        specs = [
            x if isinstance(x, DeviceSpec) else DeviceSpec.from_string(x or "") for x in (device1, device2)
        ]
        self.assertEqual(specs[0].to_string(), specs[1].to_string(), msg)

    def assertProtoEquals(
        self,
        expected_message_maybe_ascii: Any,
        validate_message: Any,
        msg: Any = None,
        relative_tolerance: float | None = None,
    ) -> None:
        """A message equals another, or the one that a text describes."""
        expected = expected_message_maybe_ascii
        if isinstance(expected, (str, bytes)):
            expected = text_format.Merge(expected, type(validate_message)())
        self.assertEqual(expected.DESCRIPTOR.full_name, validate_message.DESCRIPTOR.full_name, msg)
        a, b = map(json_format.MessageToDict, (expected, validate_message))
        self._assert_fields(a, b, relative_tolerance, msg)

    def _assert_fields(self, a: Any, b: Any, tolerance: float | None, msg: Any) -> None:
        if isinstance(a, (dict, list)):
            keys = [sorted(x) if isinstance(x, dict) else range(len(x)) for x in (a, b)]
            self.assertEqual(keys[0], keys[1], self._formatMessage(msg, f"{a} against {b}"))
            for key in keys[0]:
                self._assert_fields(a[key], b[key], tolerance, msg)
        elif tolerance and isinstance(a, float) and isinstance(b, float):
            self.assertNear(a, b, tolerance * max(abs(a), abs(b)), msg)
        else:
            self.assertEqual(a, b, msg)

    assertRaisesRegexp = unittest.TestCase.assertRaisesRegex
    assertItemsEqual = unittest.TestCase.assertCountEqual


def _new_session(graph: Any, config: Any, force_gpu: bool) -> Session:
    return Session(graph=graph, config=config or protos.ConfigProto(allow_soft_placement=not force_gpu))


def main(argv: Any = None) -> None:
    """Run the tests of the main module, and exit."""
    absltest.main(argv=argv or sys.argv)


def disable_with_predicate(pred: Callable[[], bool], skip_message: str) -> Callable[[Any], Any]:
    """A decorator that skips a test if `pred()` holds when it is to run."""

    def decorate(method: Any) -> Any:
        @functools.wraps(method)
        def test(self: Any, *args: Any, **kwargs: Any) -> Any:
            return self.skipTest(skip_message) if pred() else method(self, *args, **kwargs)

        return test

    return decorate


def assert_equal_graph_def(expected: Any, actual: Any) -> None:
    """Raise AssertionError unless two GraphDefs have the same nodes, in any order."""

    def nodes(graph_def: Any) -> dict[str, Any]:
        if not protos.is_a(graph_def, "GraphDef"):
            raise TypeError(f"A GraphDef is needed, but got a {type(graph_def).__name__}.")
        found = {node.name: json_format.MessageToDict(node) for node in graph_def.node}
        for node in found.values():  # control inputs have no order
            node["input"] = sorted(node.get("input", []), key=lambda name: name * name.startswith("^"))
            node["attr"] = {key: value for key, value in node.get("attr", {}).items() if key[0] != "_"}
        return found

    ours, theirs = nodes(actual), nodes(expected)
    for name in sorted({*ours, *theirs}):
        if ours.get(name) != theirs.get(name):
            raise AssertionError(f"The node {name!r} should be {theirs.get(name)}, but is {ours.get(name)}.")


__all__ = ["TestCase", "assert_equal_graph_def", "disable_with_predicate", "main"]
