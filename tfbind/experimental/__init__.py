"""What TensorFlow keeps under `experimental`."""

import typing as _typing

from tfbind._namespaces import serve_lazily
from tfbind.experimental import dlpack

if _typing.TYPE_CHECKING:
    from tfbind.experimental import extension_type as extension_type
    from tfbind.experimental._types import *

__all__ = ["dlpack"]
serve_lazily(__name__, [f"{__name__}._types"])
