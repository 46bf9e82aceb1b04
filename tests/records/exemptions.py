"""The one list of what the checks of gradients leave out, each with its reason."""

# Ops whose gradient is by convention not the derivative, so that finite differences cannot confirm it.
NOT_A_DERIVATIVE: dict[str, str] = {}

# Rules that no record can reach.
WITHOUT_RECORD: dict[str, str] = {}
