"""TensorFlow 1's names: `import tfbind.compat.v1 as tf`. Those that did not change are tfbind's own."""

import typing as _typing

import tfbind as _tfbind
from tfbind import __version__
from tfbind._namespaces import lazy_listing as _lazy_listing
from tfbind.compat._fallback import fall_back as _fall_back
from tfbind.compat.v1._aliases import ALIASES as _ALIASES

_SOURCES = [
    f"{__name__}.{part}"
    for part in ("_graphs", "_variables", "_variable_scope", "_arrays", "_flow", "_modes", "_templates")
]
_UNLIKE = ("metrics", "optimizers", "saved_model", "summary")

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.v1 import *
    from tfbind.compat.v1 import app as app
    from tfbind.compat.v1 import data as data
    from tfbind.compat.v1 import debugging as debugging
    from tfbind.compat.v1 import flags as flags
    from tfbind.compat.v1 import gfile as gfile
    from tfbind.compat.v1 import image as image
    from tfbind.compat.v1 import initializers as initializers
    from tfbind.compat.v1 import io as io
    from tfbind.compat.v1 import linalg as linalg
    from tfbind.compat.v1 import logging as logging
    from tfbind.compat.v1 import losses as losses
    from tfbind.compat.v1 import math as math
    from tfbind.compat.v1 import metrics as metrics
    from tfbind.compat.v1 import nn as nn
    from tfbind.compat.v1 import python_io as python_io
    from tfbind.compat.v1 import ragged as ragged
    from tfbind.compat.v1 import random as random
    from tfbind.compat.v1 import saved_model as saved_model
    from tfbind.compat.v1 import sets as sets
    from tfbind.compat.v1 import sparse as sparse
    from tfbind.compat.v1 import strings as strings
    from tfbind.compat.v1 import summary as summary
    from tfbind.compat.v1 import test as test
    from tfbind.compat.v1 import train as train
    from tfbind.compat.v1._arrays import *
    from tfbind.compat.v1._flow import *
    from tfbind.compat.v1._graphs import *
    from tfbind.compat.v1._modes import *
    from tfbind.compat.v1._templates import *
    from tfbind.compat.v1._variable_scope import *
    from tfbind.compat.v1._variables import *

_fall_back(__name__, "tfbind", _ALIASES, _SOURCES, _UNLIKE)


def __dir__() -> list[str]:
    return sorted({*_lazy_listing(__name__, _SOURCES)(), *_ALIASES, *(set(dir(_tfbind)) - set(_UNLIKE))})
