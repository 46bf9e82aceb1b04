"""A record's values and gradients in either library, and the check by finite differences."""

import contextlib
import dataclasses

import numpy as np

from tests.harness.compare import plain


def _inexact(dtype):
    return dtype.is_floating or dtype.is_complex


def _weights(count, salt):
    return np.cos(np.arange(count) * 1.7 + salt) + 0.3


def weighted_sum(tf, results, salt):
    """A real scalar with an uneven weight on each element of `results`, or None if none has a gradient."""
    terms = []
    for item in tf.nest.flatten(results):
        if type(item).__name__ == "SparseTensor":
            item = item.values
        if item is None or not tf.is_tensor(item) or not _inexact(item.dtype):
            continue
        item = tf.convert_to_tensor(item)
        raw = tf.raw_ops
        parts = [item]
        if item.dtype.is_complex:
            parts = [part(input=item, Tout=item.dtype.real_dtype) for part in (raw.Real, raw.Imag)]
        for part in parts:
            flat = raw.Reshape(tensor=raw.Cast(x=part, DstT=tf.float64), shape=[-1])
            steps = raw.Cast(x=raw.Range(start=0, limit=raw.Size(input=flat), delta=1), DstT=tf.float64)
            terms.append(
                raw.Sum(input=flat * (raw.Cos(x=steps * 1.7 + float(salt + len(terms))) + 0.3), axis=0)
            )
    return sum(terms[1:], terms[0]) if terms else None


def evaluate(tf, record, inputs, order):
    """[result, gradients, second-order gradients], as far as `order` and the dtypes allow."""
    sources = [tensor for tensor in inputs if _inexact(tensor.dtype)]
    if not order or not sources:
        return [record.call(tf, inputs)]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        lower = evaluate(tf, record, inputs, order - 1)
        total = weighted_sum(tf, lower[-1], order) if len(lower) == order else None
    return lower if total is None else [*lower, tape.gradient(total, sources)]


def reference(tensorflow, record):
    """`evaluate` in TensorFlow, to second order where it has the rules for that."""
    inputs = [tensorflow.constant(array) for array in record.inputs]
    if record.grad == 2:
        with contextlib.suppress(LookupError, NotImplementedError):
            return evaluate(tensorflow, record, inputs, 2)
    return evaluate(tensorflow, record, inputs, min(record.grad, 1))


def check_finite_differences(tf, record, levels):
    """Each level of gradients is the slope of the level before it, along one direction per input."""
    sources = [at for at, array in enumerate(record.inputs) if _inexact(tf.as_dtype(array.dtype))]
    if any(
        record.inputs[at].dtype.name not in ("float64", "float32", "complex128", "complex64")
        for at in sources
    ):
        return
    results = [item for item in tf.nest.flatten(levels[0]) if tf.is_tensor(item) and _inexact(item.dtype)]
    sharp = all(
        tf.as_dtype(item.dtype).real_dtype == tf.float64
        for item in results + [record.inputs[at] for at in sources]
    )
    step, bound = (1e-6, 1e-5) if sharp else (2e-3, 3e-2)

    def total(order, at, shift):
        arrays = [
            array + shift.astype(array.dtype) if i == at else array for i, array in enumerate(record.inputs)
        ]
        last = evaluate(tf, record, [tf.constant(array) for array in arrays], order - 1)[-1]
        return float(weighted_sum(tf, last, order))

    for order in range(1, len(levels)):
        for at, grad in zip(sources, plain(levels[order])):
            if grad is None:  # TensorFlow gives None too: the comparison with it has shown that
                continue
            grad = grad["sparse rows"] if isinstance(grad, dict) else grad
            direction = _weights(grad.size, at).reshape(grad.shape) * (
                1 + 0.5j if grad.dtype.kind == "c" else 1
            )
            slope = (total(order, at, step * direction) - total(order, at, -step * direction)) / (2 * step)
            claimed = np.sum(np.real(np.conj(grad) * direction))
            limit = bound * record.tol * max(1, abs(claimed), np.abs(grad).max(initial=0))
            assert abs(slope - claimed) <= limit, (
                f"order {order}, input {at}: slope {slope}, gradient {claimed}"
            )


@contextlib.contextmanager
def noting_rules(used):
    """Add to `used` the type of each op whose rule runs."""
    from tfbind.autodiff._registry import NO_GRADIENT, RULES, load_rules

    def noted(function):
        return lambda op, *grads: used.add(op.type) or function(op, *grads)

    load_rules()
    saved = {name: rule for name, rule in RULES.items() if rule is not NO_GRADIENT}
    RULES.update(
        {name: dataclasses.replace(rule, function=noted(rule.function)) for name, rule in saved.items()}
    )
    try:
        yield
    finally:
        RULES.update(saved)
