"""`audio`, `sets` and `quantization`."""

import numpy as np

from tests.harness.record import Lib, Record, Samples
from tests.records.sparse import built

rand = Samples(__name__)
F = np.float32
SOUND = rand(5, 2, dtype=F)


def decoded(tf, sound, **options):
    return tf.audio.decode_wav(tf.audio.encode_wav(sound, 8000), **options)


AUDIO = [
    Record("audio.encode_wav", SOUND, np.int32(16000)[...], grad=0),
    Record("audio.decode_wav", SOUND, fn=decoded, grad=0),
    Record("audio.decode_wav", SOUND, fn=decoded, desired_channels=3, desired_samples=7, grad=0),
    Record("audio.decode_wav", np.array(b"RIFF", object), raises=True),
]

PLACES = np.int64([[0, 0], [0, 1], [0, 2], [2, 0]])
A = {"indices": PLACES, "values": np.int32([3, 1, 3, 4]), "dense_shape": np.int64([3, 3])}
B = {"indices": PLACES[[0, 1, 3]], "values": np.int32([1, 2, 5]), "dense_shape": np.int64([3, 2])}
DENSE, WORDS = rand.ints(3, 4), np.array([[[b"a", b"b"]], [[b"c", b"c"]]], object)


def of_sets(name, *args, **options):
    return Record(
        f"sets.{name}",
        *args,
        fn=lambda tf, *x, **k: getattr(tf.sets, name)(*built(tf, list(x)), **k),
        **options,
    )


def swapped(tf, a, b):
    """TensorFlow takes a sparse and a dense set in the other order only."""
    a = built(tf, a)
    return tf.sets.difference(a, b) if tf.__name__ == "tfbind" else tf.sets.difference(b, a, False)


SETS = [
    *(
        of_sets(name, *pair)
        for name in ("intersection", "union", "difference")
        for pair in ((A, B), (DENSE, A), (WORDS, WORDS[::-1]))
    ),
    of_sets("union", A, DENSE),
    of_sets("difference", A, B, aminusb=False),
    Record("sets.difference", A, DENSE, fn=swapped),
    of_sets("size", A),
    of_sets("size", DENSE, raises=True),
    of_sets("union", SOUND, SOUND, raises=True),
    of_sets("union", DENSE, WORDS, raises=True),
    of_sets("union", DENSE, DENSE[:2], raises=True),
    of_sets("union", A | {"indices": PLACES[::-1]}, B, raises=True),
]

X, LOW, HIGH = rand(4, 3, dtype=F), F(-1)[...], F(1.5)[...]
LOWS, HIGHS = F([-1, -2, -0.5]), F([1, 0.5, 2])
QINT8 = Lib(lambda tf: tf.qint8)


def quantized(name, *args, **options):
    return Record(f"quantization.{name}", *args, **{"finite": False, "grad": 1} | options)


def round_trip(tf, x, low, high, **options):
    return tf.quantization.dequantize(*tf.quantization.quantize(x, low, high, tf.qint8, **options), **options)


def joined(tf, x, low, high):
    parts = [tf.quantization.quantize(x * scale, low * scale, high * scale, tf.quint8) for scale in (1, 2)]
    return tf.quantization.dequantize(*tf.quantization.quantized_concat(0, *map(list, zip(*parts))))


VALUES = {"grad": 0, "finite": True}
QUANTIZATION = [
    quantized("fake_quant_with_min_max_args", X, -1.0, 1.5, 3, True),
    quantized("fake_quant_with_min_max_vars", X, LOW, HIGH, 4),
    quantized("fake_quant_with_min_max_vars_per_channel", X, LOWS, HIGHS, narrow_range=True),
    quantized("fake_quant_with_min_max_args_gradient", X + 1, X, -1.0, 1.5, **VALUES),
    quantized("fake_quant_with_min_max_vars_gradient", X + 1, X, LOW, HIGH, **VALUES),
    quantized("fake_quant_with_min_max_vars_per_channel_gradient", X + 1, X, LOWS, HIGHS, **VALUES),
    quantized("fake_quant_with_min_max_args", X, num_bits=1, raises=True),
    quantized("quantize_and_dequantize", X, LOW, HIGH, num_bits=3, range_given=True, round_mode="HALF_UP"),
    quantized("quantize_and_dequantize_v2", X, LOWS, HIGHS, axis=-1, grad=0, finite=True),
    quantized("quantize_and_dequantize_v2", X, LOW, HIGH, False, narrow_range=True),
    quantized(
        "quantize",
        X,
        LOW,
        HIGH,
        QINT8,
        fn=lambda tf, *x: tf.bitcast(tf.quantization.quantize(*x).output, tf.int8),
        **VALUES,
    ),
    quantized("dequantize", X, LOW, HIGH, fn=round_trip, mode="MIN_FIRST", **VALUES),
    quantized(
        "dequantize", X, LOWS, HIGHS, fn=round_trip, mode="SCALED", axis=-1, narrow_range=True, **VALUES
    ),
    quantized("quantized_concat", X, LOW, HIGH, fn=joined, **VALUES),
]

RECORDS = AUDIO + SETS + QUANTIZATION
