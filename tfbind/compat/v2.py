"""The current names, which are tfbind's own: `import tfbind.compat.v2 as tf`."""

import typing as _typing

import tfbind as _tfbind
from tfbind import __version__  # noqa: F401
from tfbind.compat._fallback import fall_back as _fall_back

if _typing.TYPE_CHECKING:
    from tfbind import *  # noqa: F403
    from tfbind.compat.v1 import enable_v2_behavior as enable_v2_behavior
else:
    _fall_back(__name__, "tfbind", {"enable_v2_behavior": "compat.v1.enable_v2_behavior"})
    __dir__ = _tfbind.__dir__
