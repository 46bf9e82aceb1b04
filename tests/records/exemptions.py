"""The one list of what the checks of gradients leave out, each with its reason."""

# Ops whose gradient is by convention not the derivative, so that finite differences cannot confirm it.
NOT_A_DERIVATIVE: dict[str, str] = {
    "at_edges": "Math at ties, poles, infinities and NaN. Each function has another record where it is smooth.",
    "ImageProjectiveTransformV2": "The gradient is warped back, which only approximates the transpose.",
    "ImageProjectiveTransformV3": "The gradient is warped back, which only approximates the transpose.",
    "cast": "To 16-bit floats only: their steps are coarser than a finite difference.",
    **dict.fromkeys(
        [
            "RandomGamma",
            "StatelessRandomGammaV2",
            "StatelessRandomGammaV3",
            "StatelessParameterizedTruncatedNormal",
        ],
        "The gradient holds a sample's quantile fixed, which rejection sampling with a fixed seed does not.",
    ),
    "TensorScatterMax": "At ties only, where the equal candidates share the gradient.",
    **dict.fromkeys(
        [
            "FakeQuantWithMinMaxArgs",
            "FakeQuantWithMinMaxVars",
            "FakeQuantWithMinMaxVarsPerChannel",
            "QuantizeAndDequantizeV2",
            "QuantizeAndDequantizeV3",
            "QuantizeAndDequantizeV4",
        ],
        "The gradient passes straight through the rounding.",
    ),
}

# Rules that no record can reach.
WITHOUT_RECORD: dict[str, str] = {
    **dict.fromkeys(["ArgMax", "ArgMin"], "No gradient arrives at an integer output."),
    **dict.fromkeys(
        "Case If PartitionedCall StatefulPartitionedCall StatelessCase StatelessIf StatelessWhile "
        "TfbindPyFunc While".split(),
        "Only graphs have these ops; their rules are tested in tracing/test_control_flow.py.",
    ),
    "Fused": "Only large work that repeats has it; tested in shortcuts/test_fusion.py.",
    "ReadVariableOp": "An eager tape joins a read to its variable; tested in graph/test_gradients.py.",
    "AccumulateNV2": "It has no eager kernel. It shares its rule with AddN.",
    "BlockLSTMV2": "TensorFlow's own rule mixes up two gates; tested in nn/test_beyond_the_kernels.py.",
    "CTCLossV2": "It has no CPU kernel. It shares its rule with CTCLoss.",
    "TopK": "The runtime refuses this retired op. It shares its rule with V2.",
    "QuantizeAndDequantize": "The runtime refuses this retired op. It shares its rule with V2.",
    "QuantizeAndDequantizeV4Grad": "TensorFlow's own rule fails; tested in array/test_functions.py.",
    "RefIdentity": "It needs a reference variable. It shares its rule with Identity.",
}

# Public functions that no record can hold, by the file under tests/ that tests them.
TESTED_ELSEWHERE: dict[str, str] = {
    "io/test_gfile.py": "io.gfile.copy io.gfile.exists io.gfile.get_registered_schemes io.gfile.glob "
    "io.gfile.isdir io.gfile.join io.gfile.listdir io.gfile.makedirs io.gfile.mkdir io.gfile.remove "
    "io.gfile.rename io.gfile.rmtree io.gfile.stat io.gfile.walk",
    "io/test_files.py": "io.read_file io.write_file io.matching_files io.match_filenames_once io.write_graph",
    "io/test_logging.py": "print get_logger debugging.set_log_device_placement "
    "debugging.get_log_device_placement debugging.enable_traceback_filtering "
    "debugging.disable_traceback_filtering debugging.is_traceback_filtering_enabled "
    "debugging.enable_check_numerics debugging.disable_check_numerics",
    "autodiff/test_tape.py": "no_gradient",
    "autodiff/test_transforms.py": "custom_gradient grad_pass_through recompute_grad",
    "random/test_generator.py": "random.get_global_generator random.set_global_generator",
    "core/test_config.py": "device",
    "graph/test_graph.py": "control_dependencies get_current_name_scope get_static_value group "
    "import_graph_def init_scope inside_function is_symbolic_tensor make_ndarray make_tensor_proto "
    "no_op tuple",
    "graph/test_gradients.py": "gradients hessians",
    "graph/test_variables.py": "variable_creator_scope",
    "core/test_conversion.py": "constant convert_to_tensor is_tensor register_tensor_conversion_function",
    "tracing/test_control_flow.py": "case cond foldl foldr map_fn scan switch_case vectorized_map while_loop",
    "tracing/test_function.py": "executing_eagerly function numpy_function py_function type_spec_from_value",
    "core/test_dtypes.py": "as_dtype",
    "raw/test_raw_ops.py": "load_op_library",
}
