"""Python control flow on tensors, turned into the control flow of graphs."""

RUNTIME = "ag__"  # what converted code calls the module `runtime`
