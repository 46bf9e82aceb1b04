"""Python control flow on tensors, turned into the control flow of graphs."""
