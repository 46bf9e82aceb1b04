"""The one list of what the checks of gradients leave out, each with its reason."""

# Ops whose gradient is by convention not the derivative, so that finite differences cannot confirm it.
NOT_A_DERIVATIVE: dict[str, str] = {
    "Cast": "To 16-bit floats only: their steps are coarser than a finite difference.",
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
    "PreventGradient": "It only raises; tested in array/test_functions.py.",
    "QuantizeAndDequantize": "The runtime refuses this retired op. It shares its rule with V2.",
    "QuantizeAndDequantizeV4Grad": "TensorFlow's own rule fails; tested in array/test_functions.py.",
    "RefIdentity": "It needs a reference variable. It shares its rule with Identity.",
}

# Public functions that no record can hold, by the file under tests/ that tests them.
TESTED_ELSEWHERE: dict[str, str] = {
    "autodiff/test_tape.py": "no_gradient",
    "autodiff/test_transforms.py": "custom_gradient grad_pass_through recompute_grad",
    "raw/test_raw_ops.py": "load_op_library",
}
