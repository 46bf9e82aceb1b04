"""Sound in 16-bit WAV files."""

from __future__ import annotations

from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind._values import ops
from tfbind._values.tensor import Tensor


def decode_wav(
    contents: Any, desired_channels: int = -1, desired_samples: int = -1, name: str | None = None
) -> Any:
    """`audio`, as float32 from -1 to 1 of the shape [samples, channels], and `sample_rate`."""
    return ops.DecodeWav(
        contents, desired_channels=desired_channels, desired_samples=desired_samples, name=name
    )


def encode_wav(audio: Any, sample_rate: Any, name: str | None = None) -> Tensor:
    """The bytes of a WAV file. `audio` is [samples, channels], and is clipped to the range from -1 to 1."""
    return ops.EncodeWav(audio, sample_rate, name=name)


__all__ = ["decode_wav", "encode_wav"]
serve_lazily(__name__)
