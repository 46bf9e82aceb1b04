"""The shortcuts that run many ops in one native call: for traced functions, and for eager work that repeats.

A shortcut changes no result, except that large work may round differently. Each is cached under a key from
`keys.py`, which holds everything that the result depends on; work without a key runs op by op.
`config.set_shortcuts(False)` turns them all off.
"""
