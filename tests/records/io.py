"""Codecs and the parsing of Examples."""

import base64
import gzip
import struct

import numpy as np

from tests.harness.record import Lib, Record, Samples
from tfbind._native import protos

rand = Samples(__name__)


def data(value):
    return np.array(value, object)


def feature(values):
    kind = {int: "int64_list", float: "float_list", bytes: "bytes_list"}[type(values[0])]
    return {kind: {"value": values}}


def example(**values):
    features = {"feature": {key: feature(items) for key, items in values.items()}}
    return protos.Example(features=features).SerializeToString(deterministic=True)


def sequence_example(label, **lists):
    steps = {key: {"feature": [feature(step) for step in items]} for key, items in lists.items()}
    context = {"feature": {"label": feature(label)}}
    return protos.SequenceExample(context=context, feature_lists={"feature_list": steps}).SerializeToString()


def of(encoder, name, *args, **kwargs):
    """A record of `io.<name>` on an image that has just been encoded."""

    def call(tf, image):
        return getattr(tf.io, name)(getattr(tf.io, encoder)(image), *args, **kwargs)

    return Record(f"io.{name}", IMAGE, fn=call)


def many_sparse(tf, sparse):
    serialized = tf.io.serialize_many_sparse(sparse)
    return serialized, tf.io.deserialize_many_sparse(serialized, tf.int32, 2)


def proto_round_trip(tf, serialized):
    fields = {"field_names": ["value"], "message_type": "tensorflow.Int64List"}
    sizes, values = tf.io.decode_proto(serialized, output_types=[tf.int64], **fields)
    return sizes, values, tf.io.encode_proto(sizes, values, **fields)


def spec(**kinds):
    """Features by key, each given as the name of its class and then its arguments."""
    return Lib(
        lambda tf: {
            key: getattr(tf.io, kind)(*(tf.as_dtype(a) if a in DTYPES else a for a in args))
            for key, (kind, *args) in kinds.items()
        }
    )


DTYPES = ["int64", "float32", "string"]
IMAGE = rand.ints(8, 10, 3, high=256, dtype=np.uint8)
GIF = data(base64.b64decode("R0lGODlhAQABAIAAAP8AAAAAACwAAAAAAQABAAACAkQBADs="))
WEBP = data(base64.b64decode("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="))
BMP = data(b"BM" + struct.pack("<IIIIiiHH6I", 58, 0, 54, 40, 1, 1, 1, 24, 0, 4, 0, 0, 0, 0) + b"\1\2\3\0")
SPARSE = Lib(lambda tf: tf.SparseTensor([[0, 1], [1, 0]], [4, 5], [2, 3]))
EXAMPLES = [
    example(x=[1.0, 2.0], tags=[b"a", b"b", b"c"], row=[3, 1], col=[0, 2], w=[0.5, 1.5], n=[7]),
    example(x=[3.0, 4.0], row=[2], col=[1], w=[2.5]),
]
FEATURES = spec(
    x=("FixedLenFeature", [2, 1], "float32"),
    n=("FixedLenFeature", [], "int64", -1),
    absent=("FixedLenFeature", [2], "string", ["p", "q"]),
    tags=("VarLenFeature", "string"),
    grid=("SparseFeature", ["row", "col"], "w", "float32", [4, 3]),
    line=("SparseFeature", "row", "w", "float32", 4, True),
)
PADDED = spec(
    tags=("FixedLenSequenceFeature", [], "string", True),
    row=("FixedLenSequenceFeature", [1], "int64", True, -1),
)
SEQUENCES = [
    sequence_example([1], steps=[[1.0, 2.0], [3.0, 4.0]], words=[[b"a"], [b"b", b"c"]]),
    sequence_example([2], steps=[[5.0, 6.0]]),
]
CONTEXT = spec(label=("FixedLenFeature", [], "int64"), other=("VarLenFeature", "int64"))
LISTS = spec(
    steps=("FixedLenSequenceFeature", [2], "float32"),
    words=("VarLenFeature", "string"),
    absent=("FixedLenSequenceFeature", [], "int64", True),
)

RECORDS = [
    Record("io.decode_raw", data([b"abcd", b"efgh"]), "int16", False),
    Record("io.decode_raw", data([b"abcdef", b"e"]), "uint8", fixed_length=4),
    Record("io.decode_raw", data(b"abc"), "int16", raises=True),
    Record("io.decode_csv", data([b'1,2.5,"a,b"', b",,"]), [[0], 1.5, ["none"]]),
    Record("io.decode_csv", data(b"1;NA;3"), [[0], [9]], ";", na_value="NA", select_cols=[0, 1]),
    Record("io.decode_csv", data(b"1,"), [[0], np.zeros(0, np.int32)], raises=True),
    Record("io.decode_csv", data(b"1,2"), [[0], [0]], select_cols=[1, 0], raises=True),
    Record("io.encode_base64", data([b"a\xff", b""]), True),
    Record("io.decode_base64", data(b"Yf8")),
    Record("io.decode_compressed", data(gzip.compress(b"abc")), "GZIP"),
    Record(
        "io.decode_json_example", data(b'{"features": {"feature": {"a": {"int64List": {"value": [1]}}}}}')
    ),
    Record(
        "io.decode_proto io.encode_proto",
        data([protos.Int64List(value=[1, 2]).SerializeToString(), b""]),
        fn=proto_round_trip,
    ),
    Record("io.serialize_tensor", rand.ints(2, 3)),
    Record(
        "io.parse_tensor",
        rand(2, 3),
        fn=lambda tf, x: tf.io.parse_tensor(tf.io.serialize_tensor(x), x.dtype),
        grad=0,
    ),
    Record("io.parse_tensor", data(b"\xff"), "int32", raises=True),
    Record("io.serialize_sparse", SPARSE),
    Record("io.serialize_many_sparse io.deserialize_many_sparse", SPARSE, fn=many_sparse),
    Record("io.encode_jpeg", IMAGE, quality=60, progressive=True, xmp_metadata="x"),
    Record("io.encode_png", IMAGE, 3),
    Record("io.encode_png", np.stack([IMAGE, IMAGE]).astype(np.uint16)),
    of("encode_jpeg", "decode_jpeg", 1, 2),
    of("encode_jpeg", "decode_and_crop_jpeg", [1, 2, 4, 5]),
    of("encode_jpeg", "extract_jpeg_shape", "int64"),
    of("encode_jpeg", "is_jpeg"),
    of("encode_png", "is_jpeg"),
    of("encode_png", "decode_png", 4, "uint16"),
    *(
        of("encode_png", "decode_image", dtype=dtype)
        for dtype in ("uint8", "uint16", "float32", "float64", "int32")
    ),
    of("encode_jpeg", "decode_image", 1),
    Record("io.decode_image", GIF),
    Record("io.decode_image", GIF, expand_animations=False),
    Record("io.decode_image", data(b"not an image"), raises=True),
    Record("io.decode_gif", GIF),
    Record("io.decode_bmp", BMP),
    Record("io.decode_webp", WEBP),
    Record("io.decode_jxl", data(b"not an image"), raises=True),
    Record("io.parse_example", data(EXAMPLES), FEATURES),
    Record("io.parse_example", data(EXAMPLES), PADDED, ["first", "second"]),
    Record("io.parse_example", data(EXAMPLES[0]), PADDED),
    Record("io.parse_example", data(EXAMPLES), spec(n=("FixedLenFeature", [], "int64")), raises=True),
    Record("io.parse_example", data(EXAMPLES), spec(x=("FixedLenFeature", [None], "float32")), raises=True),
    Record(
        "io.parse_example", data(EXAMPLES), spec(x=("FixedLenSequenceFeature", [], "float32")), raises=True
    ),
    Record("io.parse_example", data(EXAMPLES), {}, raises=True),
    Record("io.parse_example", data(EXAMPLES), {"x": 3}, raises=True),
    Record("io.parse_single_example", data(EXAMPLES[0]), FEATURES),
    Record("io.parse_single_example", data(EXAMPLES[1]), PADDED),
    Record("io.parse_single_example", data(EXAMPLES), FEATURES, raises=True),
    Record("io.parse_single_example", data(b"junk"), FEATURES, raises=True),
    Record("io.parse_sequence_example", data(SEQUENCES), CONTEXT, LISTS),
    Record("io.parse_sequence_example", data(SEQUENCES), raises=True),
    Record("io.parse_single_sequence_example", data(SEQUENCES[0]), CONTEXT, LISTS),
    Record("io.parse_single_sequence_example", data(SEQUENCES[1]), None, LISTS),
    Record("io.parse_single_sequence_example", data(SEQUENCES[1]), CONTEXT),
]
