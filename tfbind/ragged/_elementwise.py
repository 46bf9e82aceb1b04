"""The functions that work element by element, and so can be given just the values of a composite."""

import functools
from typing import Any

import tfbind


def _names(**by_namespace: str) -> list[str]:
    prefixes = {name: "" if name == "top" else f"{name.replace('_', '.')}." for name in by_namespace}
    return [prefixes[namespace] + name for namespace, names in by_namespace.items() for name in names.split()]


UNARY = _names(
    top="cast saturate_cast ones_like zeros_like",
    math="""abs acos acosh angle asin asinh atan atanh bessel_i0 bessel_i0e bessel_i1 bessel_i1e ceil conj cos
    cosh digamma erf erfc erfcinv erfinv exp expm1 floor imag is_finite is_inf is_nan lgamma log log1p
    log_sigmoid logical_not ndtri negative real reciprocal reciprocal_no_nan rint round rsqrt sigmoid sign sin
    sinh softplus softsign sqrt square tan tanh""",
    math_special="""bessel_j0 bessel_j1 bessel_k0 bessel_k0e bessel_k1 bessel_k1e bessel_y0 bessel_y1 dawsn
    expint fresnel_cos fresnel_sin spence""",
    nn="elu gelu leaky_relu relu relu6 selu silu",
    strings="""as_string length lower regex_full_match regex_replace strip substr to_hash_bucket
    to_hash_bucket_fast to_hash_bucket_strong to_number unicode_script unicode_transcode upper""",
    image="adjust_brightness adjust_gamma convert_image_dtype random_brightness stateless_random_brightness",
    io="decode_base64 decode_compressed encode_base64",
    bitwise="invert",
    debugging="check_numerics",
)
BINARY = _names(
    top="complex realdiv truncatediv truncatemod",
    math="""add atan2 divide divide_no_nan equal floordiv floormod greater greater_equal less less_equal
    logical_and logical_or logical_xor maximum minimum multiply multiply_no_nan nextafter not_equal pow
    scalar_mul squared_difference subtract truediv xdivy xlog1py xlogy zeta""",
    bitwise="bitwise_and bitwise_or bitwise_xor left_shift right_shift",
    nn="sigmoid_cross_entropy_with_logits",
)
ASSERTS = [
    f"debugging.assert_{name}"
    for name in "equal greater greater_equal less less_equal near none_equal".split()
]


def find(name: str) -> Any:
    """The public function of a dotted name."""
    return functools.reduce(getattr, name.split("."), tfbind)
