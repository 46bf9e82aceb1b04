"""Another name for `keras.losses`. This module makes way for it."""

import sys

from tfbind._hosting.keras import namespace

sys.modules[__name__] = namespace("losses")
