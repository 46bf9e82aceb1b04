"""Image formats. `image` offers these too."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """A BMP, GIF, JPEG, PNG or WebP image. An animation has an axis of frames, if `expand_animations`."""
    direct = dtype in (dtypes.uint8, dtypes.uint16, dtypes.float32)
    image = ops.DecodeImage(
        contents,
        channels=channels,
        dtype=dtype if direct else dtypes.uint16,
        expand_animations=expand_animations,
        name=name,
    )
    if direct:
        return image
    from tfbind.image._dtypes import convert_image_dtype

    return convert_image_dtype(image, dtype)


def decode_jpeg(
    contents: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """A JPEG as uint8 [height, width, channels], made `ratio` times smaller. 0 keeps the file's channels."""
    return ops.DecodeJpeg(
        contents,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
        name=name,
    )


def decode_and_crop_jpeg(
    contents: Any,
    crop_window: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """`decode_jpeg` of only the window [top, left, height, width]."""
    return ops.DecodeAndCropJpeg(
        contents,
        crop_window,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
        name=name,
    )


def decode_png(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """A PNG as uint8 or uint16 [height, width, channels]."""
    return ops.DecodePng(contents, channels=channels, dtype=dtype, name=name)


def decode_bmp(contents: Any, channels: int = 0, name: str | None = None) -> Tensor:
    """A BMP as uint8 [height, width, channels]."""
    return ops.DecodeBmp(contents, channels=channels, name=name)


def decode_gif(contents: Any, name: str | None = None) -> Tensor:
    """A GIF as uint8 [frames, height, width, 3]."""
    return ops.DecodeGif(contents, name=name)


def decode_webp(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """A WebP as [frames, height, width, channels]."""
    return ops.DecodeWebP(contents, channels=channels, dtype=dtype, name=name)


def decode_jxl(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """A JPEG XL as [height, width, channels]."""
    return ops.DecodeJxl(contents, channels=channels, dtype=dtype, name=name)


def encode_jpeg(
    image: Any,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
    name: str | None = None,
) -> Tensor:
    """The JPEG of a uint8 [height, width, channels] image."""
    return ops.EncodeJpeg(
        image,
        format=format,
        quality=quality,
        progressive=progressive,
        optimize_size=optimize_size,
        chroma_downsampling=chroma_downsampling,
        density_unit=density_unit,
        x_density=x_density,
        y_density=y_density,
        xmp_metadata=xmp_metadata,
        name=name,
    )


def encode_png(image: Any, compression: int = -1, name: str | None = None) -> Tensor:
    """The PNG of each uint8 or uint16 [..., height, width, channels] image. `compression` is zlib's level."""
    return ops.EncodePng(image, compression=compression, name=name)


def extract_jpeg_shape(contents: Any, output_type: Any = dtypes.int32, name: str | None = None) -> Tensor:
    """The [height, width, channels] of a JPEG, from its header alone."""
    return ops.ExtractJpegShape(contents, output_type=output_type, name=name)


def is_jpeg(contents: Any, name: str | None = None) -> Tensor:
    """Whether the bytes begin as a JPEG does."""
    return ops.Equal(ops.Substr(contents, 0, 3), b"\xff\xd8\xff", name=name)
