"""What the rules of convolution and pooling share."""

from typing import Any

from tfbind.autodiff._record import Record


def window_attrs(op: Record) -> dict[str, Any]:
    """The window's attrs, with tuples for lists so that they find their plan at once."""
    return {
        name: tuple(value) if type(value) is list else value
        for name, value in op.plan.attrs.items()
        if name not in ("T", "Tshape", "TInput")
    }
