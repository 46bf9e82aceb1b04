"""Short-time transforms, and the mel scale."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._array._checks import need_rank
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.linalg._matrices import size_at
from tfbind.signal._cosine import dct
from tfbind.signal._fourier import irfft, rfft
from tfbind.signal._frames import frame, overlap_and_add
from tfbind.signal._sizes import as_float, as_size, extended, ramp, resized
from tfbind.signal._windows import hann_window, vorbis_window

Window = Callable[..., Any] | None


def _fft_length(fft_length: Any, frame_length: Any) -> Any:
    """By default the least power of two that holds a frame."""
    if fft_length is not None:
        return as_size(fft_length, "fft_length")
    if type(frame_length) is int:
        return 1 << (frame_length - 1).bit_length()
    powers = ops.Pow(2, ops.Range(0, 31, 1))
    return ops.Min(ops.SelectV2(powers >= frame_length, powers, 2**30), 0)


def stft(
    signals: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Window = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The spectrum of each windowed frame: `[..., frames, fft_length // 2 + 1]`."""
    length = as_size(frame_length, "frame_length")
    frames = frame(signals, length, frame_step, pad_end)
    if window_fn is not None:
        frames = frames * window_fn(convert_to_tensor(length), dtype=frames.dtype)
    return rfft(frames, [_fft_length(fft_length, length)], name)


def inverse_stft(
    stfts: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Window = hann_window,
    name: str | None = None,
) -> Tensor:
    """A signal from its `stft`. It is the original if `window_fn` comes from `inverse_stft_window_fn`."""
    stfts, length = convert_to_tensor(stfts), as_size(frame_length, "frame_length")
    need_rank(stfts, 2, "stfts")
    frames = resized(irfft(stfts, [_fft_length(fft_length, length)]), length)
    if window_fn is not None:
        frames = frames * window_fn(convert_to_tensor(length), dtype=frames.dtype)
    return overlap_and_add(frames, frame_step, name)


def inverse_stft_window_fn(
    frame_step: Any, forward_window_fn: Callable[..., Any] = hann_window, name: str | None = None
) -> Callable[..., Tensor]:
    """The window function with which `inverse_stft` undoes `stft`."""

    def window_fn(frame_length: Any, dtype: Any) -> Tensor:
        length, step = as_size(frame_length, "frame_length"), as_size(frame_step, "frame_step")
        window = convert_to_tensor(forward_window_fn(convert_to_tensor(length), dtype=dtype))
        overlaps = -(-length // step)
        power = ops.Sum(ops.Reshape(extended(window * window, overlaps * step), [overlaps, step]), 0)
        return ops.RealDiv(window, ops.Tile(power, [overlaps])[:length], name=name)

    return window_fn


def _lapped(frames: Tensor, length: Any, window_fn: Window) -> Tensor:
    if window_fn is None:
        return frames * math.sqrt(0.5)
    return frames * window_fn(convert_to_tensor(length), dtype=frames.dtype)


def mdct(
    signals: Any,
    frame_length: Any,
    window_fn: Window = vorbis_window,
    pad_end: bool = False,
    norm: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The modified cosine transform of frames that overlap by half: `[..., frames, frame_length // 2]`."""
    length = as_size(frame_length, "frame_length")
    if type(length) is int and length % 4:
        raise ValueError(f"`frame_length` must be a multiple of 4, but is {length}.")
    frames = _lapped(frame(signals, length, length // 2, pad_end), length, window_fn)
    a, b, c, d = ops.Split(-1, frames, num_split=4)
    return dct(ops.ConcatV2([-c[..., ::-1] - d, a - b[..., ::-1]], -1), 4, norm=norm, name=name)


def inverse_mdct(
    mdcts: Any, window_fn: Window = vorbis_window, norm: str | None = None, name: str | None = None
) -> Tensor:
    """The inverse of `mdct`, except in the first and last half frame."""
    mdcts = convert_to_tensor(mdcts)
    need_rank(mdcts, 2, "mdcts")
    half, folded = size_at(mdcts, -1), dct(mdcts, 4, norm=norm)
    if norm is None:
        folded = folded / (2 * as_float(half, folded.dtype))
    first, second = ops.Split(-1, folded, num_split=2)
    frames = ops.ConcatV2([second, -second[..., ::-1], -first[..., ::-1], -first], -1)
    return overlap_and_add(_lapped(frames, 2 * half, window_fn), half, name)


def _mel(hertz: Tensor) -> Tensor:
    return 1127.0 * ops.Log(1.0 + hertz / 700.0)


def _evenly(start: Any, stop: Tensor, count: Any) -> Tensor:
    return start + ramp(count, stop.dtype) * ((stop - start) / as_float(count - 1, stop.dtype))


def linear_to_mel_weight_matrix(
    num_mel_bins: Any = 20,
    num_spectrogram_bins: Any = 129,
    sample_rate: Any = 8000,
    lower_edge_hertz: Any = 125.0,
    upper_edge_hertz: Any = 3800.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """`[num_spectrogram_bins, num_mel_bins]` triangular filters, evenly spaced on the HTK mel scale."""
    dtype, bands = dtypes.as_dtype(dtype), as_size(num_mel_bins, "num_mel_bins")
    if not dtype.is_floating:
        raise ValueError(f"`dtype` must be floating, but is {dtype.name}.")
    if (bands <= 0) is True:
        raise ValueError(f"`num_mel_bins` must be positive, but is {bands}.")
    low, high, rate = map(static_value, (lower_edge_hertz, upper_edge_hertz, sample_rate))
    if low is not None and high is not None and not 0 <= low < high <= (high if rate is None else rate / 2):
        raise ValueError(
            "0 <= `lower_edge_hertz` < `upper_edge_hertz` <= `sample_rate` / 2 must hold, "
            f"but they are {low}, {high} and {rate}."
        )
    nyquist = cast_tensor(sample_rate, dtype) / 2
    bins = _mel(_evenly(0.0, nyquist, as_size(num_spectrogram_bins, "num_spectrogram_bins")))[1:, None]
    lowest, highest = (_mel(convert_to_tensor(edge, dtype)) for edge in (lower_edge_hertz, upper_edge_hertz))
    edges = _evenly(lowest, highest, bands + 2)
    left, peak, right = edges[:-2], edges[1:-1], edges[2:]
    weights = ops.Maximum(ops.Minimum((bins - left) / (peak - left), (right - bins) / (right - peak)), 0)
    return ops.Pad(weights, [[1, 0], [0, 0]], name=name)  # no filter takes the constant bin


def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: Any, name: str | None = None) -> Tensor:
    """Mel-frequency cepstral coefficients, scaled as in HTK."""
    x = convert_to_tensor(log_mel_spectrograms)
    need_rank(x, 1, "log_mel_spectrograms")
    bands = size_at(x, -1)
    if type(bands) is int and not bands:
        raise ValueError("`log_mel_spectrograms` needs at least one mel bin.")
    return ops.Mul(dct(x), (2 * as_float(bands, x.dtype)) ** -0.5, name=name)
