"""Structures that no walk would finish, through every route that takes a nest. Prints what is not refused."""

import resource
import signal
import sys
import tempfile

import numpy as np

import tfbind as tf

v1, Dataset = tf.compat.v1, tf.data.Dataset
one, rows, spec = tf.constant(1.0), np.ones((2, 1), "f"), tf.TensorSpec([])
weight = tf.Variable(1.0)


def repeated(wrap, times):
    def make(leaf):
        for _ in range(times):
            leaf = wrap(leaf)
        return leaf

    return make


def cycle(leaf):
    value = [leaf]
    value.append(value)
    return value


STRUCTURES = {
    "cycle": cycle,
    "deep": repeated(lambda x: [x], 300),
    "very deep": repeated(lambda x: (x,), 1100),
    "shared": repeated(lambda x: [x, x], 60),
    "shared tuples": repeated(lambda x: (x, x), 60),
    "shared dicts": repeated(lambda x: {"a": x, "b": x}, 60),
    "wide": repeated(lambda x: [x] * 3000, 4),
}


def traced(fn, **options):
    return tf.function(fn, autograph=False, **options)


def taped(use):
    with tf.GradientTape() as tape:
        y = weight * weight
    return use(tape, y)


def in_a_session(use):
    with tf.Graph().as_default(), v1.Session() as session:
        return use(session, v1.placeholder(tf.float32))


def holding(value):
    module = tf.Module()
    module.held = value
    return module


def yielded(s):
    try:
        list(Dataset.from_generator(lambda: [s(1.0)], tf.float32))
    except tf.errors.OpError as error:
        assert "TypeError" in error.message
        raise TypeError from None


def restored(value, folder):
    tf.train.Checkpoint(held=holding(value)).read(
        tf.train.Checkpoint(held=holding(value)).write(folder + "/c")
    )


identity = traced(lambda x: x)
# Each gets the function that makes a structure around a leaf.
REFUSING = {
    "flatten": lambda s: tf.nest.flatten(s(1)),
    "pack_sequence_as": lambda s: tf.nest.pack_sequence_as(s(1), [1] * 999),
    "pack_sequence_as without leaves": lambda s: tf.nest.pack_sequence_as(s([]), []),
    "map_structure": lambda s: tf.nest.map_structure(max, s(1), s(1)),
    "assert_same_structure": lambda s: tf.nest.assert_same_structure(s(1), s(1)),
    "argument": lambda s: identity(s(one)),
    "keyword": lambda s: identity(x=s(1.0)),
    "result": lambda s: traced(lambda: s(one))(),
    "get_concrete_function": lambda s: identity.get_concrete_function(s(spec)),
    "concrete argument": lambda s: identity.get_concrete_function(spec)(s(one)),
    "concrete nest": lambda s: identity.get_concrete_function([spec])(s(1.0)),
    "concrete constant": lambda s: identity.get_concrete_function(1)(s(1.0)),
    "input_signature": lambda s: traced(abs, input_signature=[s(spec)]),
    "fitted argument": lambda s: traced(lambda x: x, input_signature=[spec])(s(1.0)),
    "cond": lambda s: traced(lambda x: tf.cond(x > 0, lambda: s(x), lambda: s(x)))(one),
    "while_loop": lambda s: traced(lambda x: tf.while_loop(lambda _: x < 0, lambda y: [y], [s(x)]))(one),
    "loop body": lambda s: traced(lambda x: tf.while_loop(lambda _: x < 0, lambda y: [s(y)], [x]))(one),
    "map_fn": lambda s: tf.map_fn(lambda x: x, s(rows)),
    "scan": lambda s: tf.scan(lambda a, x: a, rows, s(one)),
    "py_function": lambda s: tf.py_function(lambda x: x, [s(1.0)], tf.float32),
    "group": lambda s: in_a_session(lambda _, x: tf.group(s(x))),
    "identity": lambda s: tf.identity(s(one)),
    "print": lambda s: tf.print(s(one)),
    "type_spec_from_value": lambda s: tf.type_spec_from_value(s(1.0)),
    "watch": lambda s: tf.GradientTape().watch(s(one)),
    "sources": lambda s: taped(lambda tape, y: tape.gradient(y, s(weight))),
    "target": lambda s: taped(lambda tape, y: tape.gradient(s(y), weight)),
    "output_gradients": lambda s: taped(lambda tape, y: tape.gradient(y, weight, s(one))),
    "jacobian": lambda s: taped(lambda tape, y: tape.jacobian(y, s(weight))),
    "accumulator": lambda s: tf.autodiff.ForwardAccumulator(s(one), s(one)),
    "custom_gradient": lambda s: tf.custom_gradient(lambda x: (one, abs))(s(one)),
    "gradients": lambda s: in_a_session(lambda _, x: tf.gradients(x, s(x))),
    "fetches": lambda s: in_a_session(lambda session, x: session.run(s(x))),
    "feed": lambda s: in_a_session(lambda session, x: session.run(x, {x: s(1.0)})),
    "late in a feed": lambda s: in_a_session(lambda session, x: session.run(x, {x: [1.0, s(1.0)]})),
    "make_callable": lambda s: in_a_session(lambda session, x: session.make_callable(s(x))),
    "from_tensors": lambda s: Dataset.from_tensors(s(1.0)),
    "from_tensors of tensors": lambda s: Dataset.from_tensors(s(one)),
    "from_tensor_slices": lambda s: Dataset.from_tensor_slices(s(rows)),
    "zip": lambda s: Dataset.zip(s(Dataset.range(1))),
    "map": lambda s: Dataset.range(1).map(s),
    "reduce": lambda s: Dataset.range(1).reduce(s(1.0), lambda a, x: a),
    "padded_shapes": lambda s: Dataset.range(1).padded_batch(1, s(1)),
    "padding_values": lambda s: Dataset.range(1).padded_batch(1, padding_values=s(1)),
    "output_signature": lambda s: Dataset.from_generator(list, output_signature=s(spec)),
    "output_types": lambda s: Dataset.from_generator(list, s(tf.int32)),
    "output_shapes": lambda s: Dataset.from_generator(list, tf.int32, s(1)),
    "yielded": yielded,
    "attr": lambda s: tf.squeeze(one, [s(1)]),
}
# An object may hold anything. These look at each container once, so they may succeed.
ENDING = {
    "variables": lambda s: holding(s(weight)).variables,
    "checkpoint": lambda s: restored(s(weight), folder),
    "checkpoint of numbers": lambda s: restored(s(1), folder),
    "saved_model": lambda s: tf.saved_model.save(holding(s(1)), folder + "/m"),
}


class Overdue(BaseException):
    pass


def overdue(*_):
    raise Overdue


def outcome(route, structure):
    signal.setitimer(signal.ITIMER_VIRTUAL, 2)
    try:
        route(structure)
    except (ValueError, TypeError, tf.errors.InvalidArgumentError):
        return "refused"
    except (Overdue, Exception) as error:
        return type(error).__name__
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return "accepted"


if __name__ == "__main__":
    signal.signal(signal.SIGVTALRM, overdue)
    with open("/proc/self/statm") as sizes:
        cap = int(sizes.read().split()[0]) * resource.getpagesize() + 2**31
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    with tempfile.TemporaryDirectory() as folder:
        for name, route in (REFUSING | ENDING).items():
            for kind, structure in STRUCTURES.items() if name in (sys.argv[1:] or [name]) else ():
                found = outcome(route, structure)
                if found != "refused" and (name in REFUSING or found != "accepted"):
                    print(f"{name}, {kind}: {found}", flush=True)
    assert identity([one])[0] == 1
