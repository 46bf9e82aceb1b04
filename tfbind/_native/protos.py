"""TensorFlow's message classes by their short names (`protos.GraphDef`), from a pool of our own.

They are distinct from the classes of an imported `tensorflow`: exchange serialized bytes with those.
"""

import os
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_pool = descriptor_pool.DescriptorPool()
with open(os.path.join(os.path.dirname(__file__), "protos.binpb"), "rb") as _stream:
    for _file in descriptor_pb2.FileDescriptorSet.FromString(_stream.read()).file:
        _pool.AddSerializedFile(_file.SerializeToString())


def is_a(value: Any, name: str) -> bool:
    """Whether `value` is a message of this short name, from our pool or from TensorFlow's."""
    return getattr(getattr(value, "DESCRIPTOR", None), "name", None) == name


def __getattr__(name: str) -> Any:
    for package in ("tensorflow", "tensorflow.core", "tensorflow.data", "tensorflow.data.experimental"):
        try:
            descriptor = _pool.FindMessageTypeByName(f"{package}.{name}")
        except KeyError:
            continue
        return globals().setdefault(name, message_factory.GetMessageClass(descriptor))
    raise AttributeError(f"There is no TensorFlow message named {name!r}.")
