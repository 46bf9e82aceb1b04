"""Clean-up at exit, which comes after the program's own however late the module that needs it was loaded."""

import atexit
import contextlib

# Registered when the package is imported. `steps.callback(function)` adds one, and the last runs first.
steps = contextlib.ExitStack()
atexit.register(steps.close)
