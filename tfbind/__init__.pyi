"""The names that `__init__.py` loads on first use, for editors and type checkers."""

from tfbind import audio as audio
from tfbind import autodiff as autodiff
from tfbind import autograph as autograph
from tfbind import bitwise as bitwise
from tfbind import c_api as c_api
from tfbind import compat as compat
from tfbind import config as config
from tfbind import data as data
from tfbind import debugging as debugging
from tfbind import distribute as distribute
from tfbind import dtypes as dtypes
from tfbind import errors as errors
from tfbind import experimental as experimental
from tfbind import image as image
from tfbind import initializers as initializers
from tfbind import io as io
from tfbind import keras as keras
from tfbind import linalg as linalg
from tfbind import lookup as lookup
from tfbind import losses as losses
from tfbind import math as math
from tfbind import metrics as metrics
from tfbind import nest as nest
from tfbind import nn as nn
from tfbind import optimizers as optimizers
from tfbind import profiler as profiler
from tfbind import quantization as quantization
from tfbind import queue as queue
from tfbind import ragged as ragged
from tfbind import random as random
from tfbind import raw_ops as raw_ops
from tfbind import saved_model as saved_model
from tfbind import sets as sets
from tfbind import signal as signal
from tfbind import sparse as sparse
from tfbind import strings as strings
from tfbind import summary as summary
from tfbind import sysconfig as sysconfig
from tfbind import test as test
from tfbind import testing as testing
from tfbind import train as train
from tfbind import types as types
from tfbind import version as version
from tfbind import xla as xla
from tfbind._api.array import *
from tfbind._api.autodiff import *
from tfbind._api.core import *
from tfbind._api.data import *
from tfbind._api.graph import *
from tfbind._api.hosting import *
from tfbind._api.library import *
from tfbind._api.math import *
from tfbind._api.ragged import *
from tfbind._api.sparse import *
from tfbind._api.tracing import *
from tfbind._api.variables import *

__version__: str
