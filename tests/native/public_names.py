"""Prints a program that asks a type checker for the type of every public name."""

import pkgutil
import types

import tfbind as tf


def is_untyped(value):
    """The classes of protos and cffi's `ffi` are made at run time, and Keras declares no types.

    The rest are no part of the API.
    """
    home = getattr(value, "__module__", "") or ""
    foreign = home in ("typing", "__future__", "collections.abc") or home.startswith("keras.")
    return foreign or value is tf.c_api.ffi or isinstance(value, type) and hasattr(value, "DESCRIPTOR")


def names(module, path):
    borrowed = getattr(vars(module).get("__getattr__"), "origins", dict)()
    own = [*dir(module), *(found.name for found in pkgutil.iter_modules(getattr(module, "__path__", [])))]
    for name in sorted({*getattr(module, "__all__", ()), *borrowed, *own}):
        value = None if name[0] == "_" else getattr(module, name)
        if isinstance(value, types.ModuleType):
            if value.__name__ == f"tfbind{path[2:]}.{name}" and name not in ("rules", "raw_ops"):
                yield from names(value, f"{path}.{name}")
        elif value is not None and not is_untyped(value):
            yield f"{path}.{name}"


print("import tfbind as tf", *(f"reveal_type({name})" for name in names(tf, "tf")), sep="\n")
