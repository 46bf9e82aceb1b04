"""The top-level names of v1 that live in a namespace now, or under another name."""

# Per namespace: `name`, or `old=new`.
_MOVED = {
    "": """
        NoGradient=no_gradient NotDifferentiable=no_gradient VERSION=__version__ lin_space=linspace
        reverse_v2=reverse where_v2=where batch_to_space_nd=batch_to_space
        tensor_scatter_add=tensor_scatter_nd_add tensor_scatter_sub=tensor_scatter_nd_sub
        tensor_scatter_update=tensor_scatter_nd_update OpError=errors.OpError
        QUANTIZED_DTYPES=dtypes.QUANTIZED_DTYPES random_crop=image.random_crop
        dimension_at_index=compat.dimension_at_index dimension_value=compat.dimension_value
    """,
    "math": """
        accumulate_n angle betainc ceil conj cumprod digamma div_no_nan=divide_no_nan erf erfc expm1 floordiv
        floor_div=floordiv floormod igamma igammac imag invert_permutation is_finite is_inf is_nan
        is_non_decreasing is_strictly_increasing lbeta lgamma log log1p log_sigmoid logical_xor mod=floormod
        polygamma real reciprocal rint rsqrt segment_max segment_mean segment_min segment_prod segment_sum
        squared_difference unsorted_segment_max unsorted_segment_mean unsorted_segment_min
        unsorted_segment_prod unsorted_segment_sqrt_n unsorted_segment_sum zeta
    """,
    "linalg": """
        cholesky cholesky_solve cross diag=tensor_diag diag_part=tensor_diag_part global_norm qr svd trace
        matrix_band_part=band_part matrix_determinant=det matrix_diag=diag matrix_diag_part=diag_part
        matrix_inverse=inv matrix_set_diag=set_diag matrix_solve=solve matrix_solve_ls=lstsq matrix_transpose
        matrix_triangular_solve=triangular_solve self_adjoint_eig=eigh self_adjoint_eigvals=eigvalsh
    """,
    "quantization": """
        dequantize fake_quant_with_min_max_args fake_quant_with_min_max_args_gradient
        fake_quant_with_min_max_vars fake_quant_with_min_max_vars_gradient
        fake_quant_with_min_max_vars_per_channel fake_quant_with_min_max_vars_per_channel_gradient quantize
        quantized_concat
    """,
    "queue": "FIFOQueue PaddingFIFOQueue PriorityQueue QueueBase RandomShuffleQueue",
    "sysconfig": "CXX11_ABI_FLAG CXX_VERSION MONOLITHIC_BUILD",
    "signal": "fft fft2d fft3d ifft ifft2d ifft3d",
    "random": """
        random_gamma=gamma random_normal=normal random_shuffle=shuffle random_uniform=uniform truncated_normal
    """,
    "io": """
        FixedLenFeature FixedLenSequenceFeature SparseFeature VarLenFeature decode_base64 decode_compressed
        decode_json_example deserialize_many_sparse encode_base64 matching_files parse_single_sequence_example
        parse_tensor read_file serialize_tensor write_file
    """,
    "strings": """
        regex_replace string_join=join string_strip=strip string_to_hash_bucket_fast=to_hash_bucket_fast
        string_to_hash_bucket_strong=to_hash_bucket_strong
    """,
    "sparse": """
        sparse_fill_empty_rows=fill_empty_rows sparse_mask=mask sparse_maximum=maximum sparse_minimum=minimum
        sparse_reorder=reorder sparse_reset_shape=reset_shape sparse_reshape=reshape sparse_retain=retain
        sparse_slice=slice sparse_softmax=softmax sparse_tensor_dense_matmul=sparse_dense_matmul
        sparse_tensor_to_dense=to_dense sparse_to_indicator=to_indicator sparse_transpose=transpose
    """,
    "compat.v1.debugging": """
        assert_equal assert_greater assert_greater_equal assert_integer assert_less assert_less_equal
        assert_near assert_negative assert_non_negative assert_non_positive assert_none_equal assert_positive
        assert_proper_iterable assert_rank assert_rank_at_least assert_rank_in assert_same_float_dtype
        assert_scalar assert_type check_numerics is_numeric_tensor verify_tensor_all_finite=assert_all_finite
    """,
    "compat.v1.math": """
        argmax argmin bincount confusion_matrix count_nonzero reduce_all reduce_any reduce_logsumexp
        reduce_max reduce_mean reduce_min reduce_prod reduce_sum
    """,
    "compat.v1.linalg": "norm",
    "compat.v1.nn": "depth_to_space space_to_batch space_to_depth",
    "compat.v1.random": "get_seed multinomial random_poisson=poisson set_random_seed",
    "compat.v1.image": "extract_image_patches",
    "compat.v1.io": """
        decode_csv decode_raw parse_example parse_single_example serialize_many_sparse serialize_sparse
    """,
    "compat.v1.strings": """
        reduce_join string_to_hash_bucket=to_hash_bucket string_to_number=to_number substr
    """,
    "compat.v1.sparse": """
        sparse_add=add sparse_concat=concat sparse_placeholder=placeholder sparse_reduce_max=reduce_max
        sparse_reduce_sum=reduce_sum sparse_segment_mean=segment_mean sparse_segment_sqrt_n=segment_sqrt_n
        sparse_segment_sum=segment_sum sparse_split=split
    """,
    "compat.v1.initializers": """
        constant_initializer=constant glorot_normal_initializer=glorot_normal
        glorot_uniform_initializer=glorot_uniform ones_initializer=ones orthogonal_initializer=orthogonal
        random_normal_initializer=random_normal random_uniform_initializer=random_uniform
        truncated_normal_initializer=truncated_normal uniform_unit_scaling_initializer=uniform_unit_scaling
        variance_scaling_initializer=variance_scaling zeros_initializer=zeros
    """,
    "_native.protos": """
        AttrValue ConfigProto Event GPUOptions GraphDef GraphOptions HistogramProto LogMessage MetaGraphDef
        NameAttrList NodeDef OptimizerOptions RunMetadata RunOptions SessionLog Summary SummaryMetadata
        TensorInfo
    """,
}

ALIASES = {
    entry.partition("=")[0]: f"{namespace}.{entry.rpartition('=')[2]}".lstrip(".")
    for namespace, entries in _MOVED.items()
    for entry in entries.split()
}
