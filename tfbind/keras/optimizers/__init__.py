"""The same as `tfbind.optimizers`."""

import sys as _sys

from tfbind import optimizers as _optimizers
from tfbind._namespaces import serve_lazily
from tfbind.optimizers import *

_sys.modules[f"{__name__}.schedules"] = _optimizers.schedules
__all__ = _optimizers.__all__
serve_lazily(__name__)
