"""Tests whose body runs in a new graph of each library, and whose results must agree."""

import functools
import inspect

import tensorflow

import tfbind
from tests.harness.compare import assert_same, error_name


def same_in_graph(body):
    """Make a test of `body(tf, ...)`, where `tf` is compat.v1. An exception in either library fails it."""

    def run(library, arguments):
        with library.Graph().as_default():
            return body(library.compat.v1, **arguments)

    @functools.wraps(body)
    def test(**arguments):
        theirs = run(tensorflow, arguments)
        assert theirs is not None
        assert_same(run(tfbind, arguments), theirs)

    signature = inspect.signature(body)
    test.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    return test


def errors(*calls):
    """The name of what each call raises. Each must raise."""
    names = [error_name(call) for call in calls]
    assert None not in names, names
    return names


def run(tf, fetches, feed_dict=None):
    """`fetches` in a new session, with the variables initialized."""
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feed_dict)
