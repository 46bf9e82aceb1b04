"""What TensorBoard's own reader finds in a folder."""

import tensorflow
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator


def accumulated(folder):
    return EventAccumulator(str(folder)).Reload()


def read(folder):
    """By tag: the metadata, and each step with its value."""
    found = accumulated(folder)
    return {
        tag: [
            found.SummaryMetadata(tag).SerializeToString(),
            [[event.step, tensorflow.make_ndarray(event.tensor_proto)] for event in found.Tensors(tag)],
        ]
        for tag in found.Tags()["tensors"]
    }


def steps(folder):
    return {tag: [step for step, _ in events] for tag, (_, events) in read(folder).items()}
