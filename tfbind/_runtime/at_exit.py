"""Clean-up at exit. It runs after the program's own `atexit` handlers, however late a step was added."""

import atexit
import contextlib

# Registered when the package is imported. `steps.callback(function)` adds one, and the last runs first.
steps = contextlib.ExitStack()
atexit.register(steps.close)
