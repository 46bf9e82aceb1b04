"""Write tfbind/_native/protos.binpb: the descriptors of TensorFlow's formats, from its installed wheel."""

import ast
import importlib.util
from pathlib import Path

from google.protobuf import descriptor_pb2

TARGET = Path(__file__).resolve().parents[1] / "tfbind" / "_native" / "protos.binpb"
ROOTS = [
    "tensorflow/core/example/example.proto",
    "tensorflow/core/framework/cpp_shape_inference.proto",
    "tensorflow/core/framework/dataset_options.proto",
    "tensorflow/core/framework/kernel_def.proto",
    "tensorflow/core/protobuf/config.proto",
    "tensorflow/core/protobuf/saved_model.proto",
    "tensorflow/core/protobuf/snapshot.proto",
    "tensorflow/core/protobuf/tensor_bundle.proto",
    "tensorflow/core/protobuf/tensorflow_server.proto",
    "tensorflow/core/util/event.proto",
    "tensorflow/python/training/checkpoint_state.proto",
]


def _descriptor(name: str) -> descriptor_pb2.FileDescriptorProto:
    # The generated modules are parsed, because importing one would import all of TensorFlow.
    site = Path(importlib.util.find_spec("tensorflow").origin).parents[1]
    module = name.removesuffix(".proto") + "_pb2.py"
    folders = [site, site / "tensorflow" / "compiler", site / "tensorflow"]
    source = next(folder / module for folder in folders if (folder / module).exists())
    calls = (node for node in ast.walk(ast.parse(source.read_text())) if isinstance(node, ast.Call))
    call = next(call for call in calls if getattr(call.func, "attr", "") == "AddSerializedFile")
    return descriptor_pb2.FileDescriptorProto.FromString(call.args[0].value)


def generate() -> bytes:
    """A FileDescriptorSet in which each file follows those that it imports."""
    files: dict[str, descriptor_pb2.FileDescriptorProto] = {}

    def add(name: str) -> None:
        if name not in files:
            file = _descriptor(name)
            for dependency in file.dependency:
                add(dependency)
            files[name] = file

    for root in ROOTS:
        add(root)
    return descriptor_pb2.FileDescriptorSet(file=files.values()).SerializeToString(deterministic=True)


if __name__ == "__main__":
    TARGET.write_bytes(generate())
