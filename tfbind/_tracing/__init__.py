"""Functions that are traced into graphs, control flow, and their gradients.

For other layers: `trace.trace` turns a callable into a function for a `func` attr, and
`library.FunctionLibrary` turns FunctionDefs back into functions that can be called and differentiated.
"""

# Importing `rules` registers the gradient rules of ops that hold functions.
from tfbind._tracing import rules  # noqa: F401
from tfbind._tracing.library import adopt_functions
from tfbind._tracing.loops import while_loop

__all__ = ["adopt_functions", "while_loop"]  # for `hooks.control_flow`
