"""The shortcuts that run many ops in one native call: for traced functions, and for eager work that repeats.

A shortcut changes no result, but for the rounding of large work. Each is found by a key from `keys.py`,
which holds all that the result depends on; work without a key takes the ordinary route.
`config.set_shortcuts(False)` turns them all off.
"""
