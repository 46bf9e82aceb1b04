"""Each kind of summary as the tensor that its TensorBoard plugin reads. None is computed unless written."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._native import protos
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import dims_of, static_value
from tfbind._values.tensor import Tensor
from tfbind.summary._recording import tag_of, write

_WAV = b"\x10\x0b"  # the audio plugin's own message, with its `encoding` field set to WAV


def metadata_for(plugin: str, description: str | None = None, content: bytes = b"") -> Any:
    """The SummaryMetadata that hands a summary to a plugin."""
    return protos.SummaryMetadata(
        plugin_data={"plugin_name": plugin, "content": content}, summary_description=description
    )


def _write(name: str, value: Callable[[], Tensor], step: Any, *metadata: Any) -> Tensor:
    return write(tag_of(name), value, step, metadata_for(*metadata))


def _of_rank(data: Any, rank: int, what: str, dtype: Any = None) -> Tensor:
    tensor = convert_to_tensor(data, dtype)
    if tensor._dims is None:
        return ops.EnsureShape(tensor, shape=(None,) * rank)
    if len(tensor._dims) != rank:
        raise ValueError(f"The data of {what}, but it has the shape {tensor.shape}.")
    return tensor


def _first(batch: Tensor, count: Any) -> Tensor:
    known = static_value(count)
    if known is not None and known < 0:
        raise ValueError(f"`max_outputs` cannot be negative, but is {known}.")
    return batch[:count]


def scalar(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Write one number, as float32. Like the other kinds, this tells whether anything was written.

    Args:
        name: Its tag, below the current name scope.
        data: A real scalar.
        step: An integer, by default that of `summary.experimental.set_step`.
        description: Markdown for TensorBoard to show.

    Example:
        >>> with tf.summary.create_file_writer("logs").as_default():
        ...     print(bool(tf.summary.scalar("loss", 0.5, step=1)))
        True
    """

    def value() -> Tensor:
        return ops.Cast(_of_rank(data, 0, "a scalar summary is one number"), DstT=dtypes.float32)

    return _write(name, value, step, "scalars", description)


def text(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    """Write Markdown: a string, or a vector or matrix of them, which is shown as a table."""

    def value() -> Tensor:
        tensor = convert_to_tensor(data)
        if tensor.dtype is not dtypes.string:
            raise TypeError(f"A text summary holds strings, but got {tensor.dtype.name}.")
        return tensor

    return _write(name, value, step, "text", description)


def _buckets(data: Any, count: Any) -> Tensor:
    """A row of (left edge, right edge, number of values) for each of `count` buckets of equal width."""
    wide = dtypes.float64
    values = ops.Reshape(cast_tensor(data, wide), (-1,))
    count = ops.Maximum(ops.Cast(count, DstT=dtypes.int32), 0)
    empty = ops.Equal(ops.Size(values), 0)
    low, high = (ops.SelectV2(empty, 0.0, extreme(values, 0)) for extreme in (ops.Min, ops.Max))
    width = (high - low) / ops.Cast(count, DstT=wide)
    # Values that are all the same go to the last bucket, the only one that includes its right edge.
    places = ops.Cast(ops.Floor((values - low) / width), DstT=dtypes.int32)
    places = ops.SelectV2(ops.Equal(high, low), count - 1, ops.Minimum(places, count - 1))
    sizes = ops.UnsortedSegmentSum(ops.OnesLike(values), places, count)
    inner = low + width * ops.Cast(ops.Range(1, ops.Maximum(count, 1), 1), DstT=wide)
    edges = ops.ConcatV2([low[None], inner, high[None]], 0)
    return ops.Pack([edges[:count], edges[1 : count + 1], sizes], axis=1)


def histogram(
    name: str, data: Any, step: Any = None, buckets: Any = None, description: str | None = None
) -> Tensor:
    """Write how the elements of `data` spread over `buckets` (30) of equal width."""
    count = 30 if buckets is None else buckets
    return _write(name, lambda: _buckets(convert_to_tensor(data), count), step, "histograms", description)


def image(
    name: str, data: Any, step: Any = None, max_outputs: Any = 3, description: str | None = None
) -> Tensor:
    """Write the first images of a batch, of 1 to 4 channels. Floats are clipped to [0, 1].

    Args:
        name: Its tag, below the current name scope.
        data: uint8 or floats, of shape `[count, height, width, channels]`.
        step: An integer, by default that of `summary.experimental.set_step`.
        max_outputs: How many images to write at most.
        description: Markdown for TensorBoard to show.

    Example:
        >>> with tf.summary.create_file_writer("logs").as_default():
        ...     print(bool(tf.summary.image("digits", tf.zeros([1, 8, 8, 1]), step=1)))
        True
    """

    def value() -> Tensor:
        from tfbind.image import convert_image_dtype

        batch = _of_rank(data, 4, "an image summary is [images, height, width, channels]")
        pixels = convert_image_dtype(_first(batch, max_outputs), dtypes.uint8, saturate=True)
        _, height, width, _ = dims_of(pixels)
        return ops.ConcatV2([ops.AsString([width, height]), _each(ops.EncodePng, pixels)], 0)

    return _write(name, value, step, "images", description)


def _each(encode: Callable[[Tensor], Tensor], batch: Tensor) -> Tensor:
    """A vector with the string that `encode` gives for each item."""
    if batch._dims[0] is None:
        from tfbind._tracing.functional import map_fn

        return map_fn(encode, batch, fn_output_signature=dtypes.string)
    return convert_to_tensor([encode(item) for item in batch], dtypes.string)


def audio(
    name: str,
    data: Any,
    sample_rate: Any,
    step: Any = None,
    max_outputs: Any = 3,
    encoding: str | None = None,
    description: str | None = None,
) -> Tensor:
    """Write the first clips of a batch, whose samples are in [-1, 1], as WAV."""
    if encoding not in (None, "wav"):
        raise ValueError(f'The only `encoding` of audio is "wav", but got {encoding!r}.')

    def value() -> Tensor:
        batch = _of_rank(data, 3, "an audio summary is [clips, frames, channels]", dtypes.float32)
        clips = _each(lambda clip: ops.EncodeWav(clip, sample_rate), _first(batch, max_outputs))
        return ops.Pack([clips, ops.Fill(ops.Shape(clips), "")], axis=1)  # each clip has an empty label

    return _write(name, value, step, "audio", description, _WAV)
