"""The switch that makes every `function` run as plain Python."""

eager = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Make every `function` run its Python on each call instead of a graph, which helps debugging."""
    global eager
    eager = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """Whether `run_functions_eagerly` is on."""
    return eager
