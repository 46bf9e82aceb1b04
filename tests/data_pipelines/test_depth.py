"""Pipelines that are too deep for a stack."""

import pytest

import tfbind as tf
from tests.harness.processes import run_python
from tfbind.data import _depth

Dataset = tf.data.Dataset
TWO_STEPS = tf.function(lambda d: d.skip(0).skip(0))
STEPS = {
    "skip": lambda d: d.skip(0),
    "zip": lambda d: Dataset.zip(d),
    "concatenate": lambda d: Dataset.range(0).concatenate(d),
    "choose": lambda d: Dataset.choose_from_datasets(
        [d], Dataset.from_tensors(tf.constant(0, tf.int64)).repeat()
    ),
    "captured": lambda d: Dataset.range(1).flat_map(lambda _: d),
    "element": lambda d: Dataset.from_tensors(d).flat_map(lambda inner: inner),
    "function": TWO_STEPS,
    "closure": lambda d: tf.function(lambda: d.skip(0), autograph=False)(),
}


def deepened(step, times):
    dataset = Dataset.range(3)
    for _ in range(times):
        dataset = step(dataset)
    return dataset


@pytest.mark.parametrize("step", STEPS)
def test_every_way_to_grow_is_counted(monkeypatch, step):
    monkeypatch.setattr(_depth, "_STEP_BYTES", 1 << 40)  # which leaves the 16 steps that always fit
    assert list(deepened(STEPS[step], 4).as_numpy_iterator()) == [0, 1, 2]
    with pytest.raises(tf.errors.ResourceExhaustedError, match="too deep"):
        deepened(STEPS[step], 70)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="too deep"), tf.Graph().as_default():
        deepened(STEPS[step], 70)


def test_width_is_not_depth():
    wide = Dataset.zip(tuple(Dataset.range(1).skip(0) for _ in range(2500)))
    assert len(wide.get_single_element()) == 2500


def test_the_deepest_pipeline_runs_and_a_small_stack_refuses_it():
    code = """
        import threading
        import tfbind as tf
        dataset = tf.data.Dataset.range(3)
        try:
            while True:
                dataset = dataset.skip(0).take(3)
        except tf.errors.ResourceExhaustedError:
            pass

        def use():
            for action in (iter, len, lambda d: d.reduce(0, lambda n, _: n + 1), lambda _: next(iterator)):
                try:
                    action(dataset)
                except tf.errors.ResourceExhaustedError as error:
                    print("this thread" in error.message)

        iterator = iter(dataset)
        print(len(list(dataset)))
        threading.stack_size(1 << 18)
        thread = threading.Thread(target=use)
        thread.start(), thread.join()
    """
    assert run_python(code).stdout.split() == ["3", *["True"] * 4]
