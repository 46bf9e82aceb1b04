"""Running many ops in one native call: traced functions, and eager work that repeats."""
