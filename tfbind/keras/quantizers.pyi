# Written by tools/generate_keras_stubs.py.
from keras.quantizers import (
    AWQConfig as AWQConfig, AbsMaxQuantizer as AbsMaxQuantizer,
    Float8QuantizationConfig as Float8QuantizationConfig, GPTQConfig as GPTQConfig,
    Int4QuantizationConfig as Int4QuantizationConfig, Int8QuantizationConfig as Int8QuantizationConfig,
    QuantizationConfig as QuantizationConfig, QuantizationReport as QuantizationReport,
    Quantizer as Quantizer, TernaryQuantizationConfig as TernaryQuantizationConfig,
    abs_max_quantize as abs_max_quantize,
    abs_max_quantize_grouped_with_zero_point as abs_max_quantize_grouped_with_zero_point,
    compute_float8_amax_history as compute_float8_amax_history, compute_float8_scale as compute_float8_scale,
    deserialize as deserialize, fake_quant_with_min_max_vars as fake_quant_with_min_max_vars, get as get,
    pack_int2 as pack_int2, pack_int4 as pack_int4, pack_ternary as pack_ternary,
    quantize_and_dequantize as quantize_and_dequantize, serialize as serialize, unpack_int2 as unpack_int2,
    unpack_int4 as unpack_int4, unpack_ternary as unpack_ternary
)
