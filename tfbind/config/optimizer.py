"""The passes of the runtime's graph optimizer, for functions that have not run yet and for new sessions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind._runtime import context

_PASSES = """
    arithmetic_optimization constant_folding dependency_optimization function_optimization
    implementation_selector layout_optimizer loop_optimization pin_to_host_optimization remapping
    scoped_allocator_optimization shape_optimization use_plugin_optimizers
""".split()
# These change results, and small functions never reach the optimizer, so they would hold for some calls only.
_ONLY_OFF = [
    "auto_mixed_precision",
    "auto_mixed_precision_onednn_bfloat16",
    "auto_mixed_precision_mkl",
    "debug_stripper",
]
_FLAGS = ["disable_model_pruning", "disable_meta_optimizer"]


def get_jit() -> str:
    """ "autoclustering" if XLA may compile parts of graphs unasked, and else ""."""
    return "autoclustering" if context.config.graph_options.optimizer_options.global_jit_level > 0 else ""


def set_jit(enabled: bool | str) -> None:
    """Let XLA compile parts of large functions. That is on GPUs only, unless XLA's flags say more."""
    if enabled not in (True, False, None, "", "autoclustering"):
        raise ValueError(f'`enabled` must be True, False or "autoclustering", but is {enabled!r}.')
    options = context.config.graph_options.optimizer_options
    options.global_jit_level = options.ON_1 if enabled else options.OFF


def get_experimental_options() -> dict[str, Any]:
    """The options that have been set, and the two `disable_` flags."""
    now = context.config.graph_options.rewrite_options
    passes = {name: value == now.ON for name in _PASSES + _ONLY_OFF if (value := getattr(now, name))}
    size = {"min_graph_nodes": now.min_graph_nodes} if now.min_graph_nodes else {}
    return passes | {name: getattr(now, name) for name in _FLAGS} | size


def set_experimental_options(options: Mapping[str, Any]) -> None:
    """Turn passes on or off by name. None restores the default. `min_graph_nodes` takes a number."""
    now = context.config.graph_options.rewrite_options
    changed = type(now).FromString(now.SerializeToString())
    for name, value in options.items():
        if name in _ONLY_OFF and value:
            raise ValueError(f"The option `{name}` is not supported, because it would change results.")
        if name in _PASSES + _ONLY_OFF:
            setattr(changed, name, now.DEFAULT if value is None else now.ON if value else now.OFF)
        elif name in (*_FLAGS, "min_graph_nodes"):
            setattr(changed, name, bool(value) if name in _FLAGS else value or 0)
        else:
            raise ValueError(
                f"There is no option `{name}`. There are {[*_PASSES, *_FLAGS, 'min_graph_nodes']}."
            )
    now.CopyFrom(changed)


__all__ = ["get_experimental_options", "get_jit", "set_experimental_options", "set_jit"]
serve_lazily(__name__)
